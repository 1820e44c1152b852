"""Settings that the AWS CLI honours: FIPS, MFA, a CA bundle and proxies."""

import ssl
import subprocess

import pytest

from emulator.server import Server
from support.answers import error

NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def test_fips_does_not_break_a_custom_endpoint(aws):
    aws.run("list", env={"AWS_USE_FIPS_ENDPOINT": "true"}).exits(0)


def test_fips_is_refused_at_the_start_in_a_region_without_it(aws):
    # The proxy keeps the run on loopback, should it ever get as far as a call.
    env = {"AWS_USE_FIPS_ENDPOINT": "true", "AWS_ENDPOINT_URL": None, "HTTPS_PROXY": "http://127.0.0.1:9"}
    assert "AWS_USE_FIPS_ENDPOINT=false" in aws.run("list", "--region", "eu-west-1", env=env).exits(2).err


def test_a_profile_that_needs_mfa_says_how_to_export_its_credentials(aws, tmp_path):
    (config := tmp_path / "config").write_text(
        "[profile base]\naws_access_key_id = a\naws_secret_access_key = b\n[profile admin]\nsource_profile = base\n"
        "role_arn = arn:aws:iam::123456789012:role/admin\nmfa_serial = arn:aws:iam::123456789012:mfa/phone\n"
    )
    aws.on("sts:AssumeRole", error("AccessDenied", "MultiFactorAuthentication failed", 403))
    result = aws.run("list", "--profile", "admin", env={**NO_KEYS, "AWS_CONFIG_FILE": str(config)}).exits(1)
    assert "aws configure export-credentials --profile admin" in result.err


def test_a_ca_bundle_is_trusted(aws, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "ca.pem"
    subject = "-subj /CN=proxy -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    command = f"openssl req -x509 -newkey rsa:2048 -nodes -keyout {key} -out {certificate} {subject}"
    subprocess.run(command.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with Server(aws.answer, tls=context) as server:
        env = {"AWS_ENDPOINT_URL": server.url, "AWS_MAX_ATTEMPTS": "1"}
        assert "certificate" in aws.run("list", env=env).exits(1).err
        aws.run("list", env={**env, "HOME": str(tmp_path), "AWS_CA_BUNDLE": "~/ca.pem"}).exits(0)


@pytest.mark.parametrize("text", ["", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"])
def test_a_bad_ca_bundle_is_named(aws, tmp_path, text):
    (bundle := tmp_path / "ca.pem").write_text(text)
    assert "CA bundle" in aws.run("list", env={"AWS_CA_BUNDLE": str(bundle)}).exits(2).err
