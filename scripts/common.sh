# shellcheck shell=bash
# Sourced by the other scripts: one build folder, one Python, and no way to reach a real AWS account.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/teardown
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target}
export PYTHONPATH=$root PYTHONDONTWRITEBYTECODE=1
cd "$root" || exit

# Cargo judges by file times, and would take another checkout's newer build for this one's.
mkdir -p "$CARGO_TARGET_DIR"
if [[ $(cat "$CARGO_TARGET_DIR/checkout" 2>/dev/null) != "$root" ]]; then
    touch src/lib.rs src/main.rs
    echo "$root" >"$CARGO_TARGET_DIR/checkout"
fi

unset "${!AWS_@}"
export AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null AWS_ENDPOINT_URL=http://127.0.0.1:9

# Puts moto and the Python tools on PATH.
use_python() {
    local home
    home=$cache/python-$(cksum <scripts/requirements.txt | cut -d' ' -f1)
    if [[ ! -e $home/ready ]]; then
        echo "Installing moto and the Python tools in $home" >&2
        python3 -m venv --clear "$home"
        "$home/bin/python" -m pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
        touch "$home/ready"
    fi
    PATH=$home/bin:$PATH
}

# Puts kube-apiserver, etcd, OpenSSH and the linters on PATH. Needs use_python.
use_programs() {
    local packages=(kubernetes-server etcd openssh shellcheck actionlint) home
    home=$cache/programs-$(echo "${packages[*]}" | cksum | cut -d' ' -f1)
    if [[ ! -e $home/ready ]]; then
        echo "Installing ${packages[*]} from conda-forge in $home" >&2
        rm -rf "$home"
        if command -v micromamba >/dev/null; then
            micromamba create --quiet --yes --prefix "$home" --override-channels --channel conda-forge "${packages[@]}"
        else
            python scripts/install_programs.py "$home" "${packages[@]}"
        fi
        touch "$home/ready"
    fi
    PATH=$PATH:$home/bin
    # Run by root, sshd needs the locked account and the empty folders that its system package would make.
    if [[ $EUID -eq 0 ]]; then
        id sshd &>/dev/null || useradd --system --no-create-home --shell /usr/sbin/nologin sshd
        mkdir -p /run/sshd /var/empty
    fi
}
