//! The principals of a policy: who may assume a role, or send to a queue.

use serde_json::Value;

use super::oidc_provider::eks_region;

/// The services that run a cluster, its nodes and its pods. They assume a role only for whatever was given that role.
const CLUSTER_SERVICES: [&str; 5] = ["ec2", "eks", "eks-nodegroup", "eks-fargate-pods", "pods.eks"];

/// The domains of issuers with which people and pipelines sign in.
const PUBLIC_ISSUERS: [&str; 13] = [
    "token.actions.githubusercontent.com",
    "gitlab.com",
    "api.bitbucket.org",
    "oidc.circleci.com",
    "agent.buildkite.com",
    "app.terraform.io",
    "api.pulumi.com",
    "vstoken.dev.azure.com",
    "sts.windows.net",
    "login.microsoftonline.com",
    "accounts.google.com",
    "okta.com",
    "auth0.com",
];

#[derive(Debug, Default, PartialEq)]
pub struct Trust {
    /// By ARN.
    pub oidc_providers: Vec<String>,
    /// Those among them that are no cluster's issuer.
    pub shared_providers: Vec<String>,
    pub has_cluster_service: bool,
    /// Accounts, people, other roles and unrelated services.
    pub others: Vec<String>,
}

/// IAM sends the policy URL-encoded.
pub fn read(encoded: &str) -> Trust {
    let text = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
    let Ok(policy) = serde_json::from_str::<Value>(&text) else {
        return Trust {
            others: vec!["a principal in a trust policy that cannot be parsed".to_owned()],
            ..Trust::default()
        };
    };
    let mut trust = Trust::default();
    for statement in one_or_many(&policy["Statement"]).iter().filter(|it| it.is_object() && it["Effect"] != "Deny") {
        let by_type = statement["Principal"].as_object().into_iter().flat_map(|it| it.values()).flat_map(one_or_many);
        let mut principals: Vec<&str> = by_type.filter_map(Value::as_str).collect();
        if principals.is_empty() {
            principals.push("*");
        }
        for principal in principals {
            let service = principal.split(".amazonaws.com").next().unwrap_or_default();
            if let Some((_, issuer)) = principal.split_once(":oidc-provider/") {
                trust.oidc_providers.push(principal.to_owned());
                if eks_region(principal).is_none() && !may_be_cluster_issuer(issuer, statement) {
                    trust.shared_providers.push(principal.to_owned());
                }
            } else if CLUSTER_SERVICES.contains(&service) {
                trust.has_cluster_service = true;
            } else {
                trust.others.push(principal.to_owned());
            }
        }
    }
    trust
}

/// A cluster's tokens are for subjects such as `system:serviceaccount:NAMESPACE:NAME`, and for a few known audiences.
fn may_be_cluster_issuer(issuer: &str, statement: &Value) -> bool {
    let values_of = |claim: &str| -> Vec<&str> {
        let conditions = statement["Condition"].as_object().into_iter().flat_map(|it| it.values());
        let values = conditions.filter_map(|it| it.get(format!("{issuer}:{claim}"))).flat_map(one_or_many);
        values.filter_map(Value::as_str).filter(|value| !value.starts_with('*')).collect()
    };
    let (subjects, host) = (values_of("sub"), issuer.split('/').next().unwrap_or_default());
    if PUBLIC_ISSUERS.iter().any(|public| format!(".{host}").ends_with(&format!(".{public}"))) {
        false
    } else if subjects.is_empty() {
        values_of("aud").iter().all(|audience| audience.contains("amazonaws.com") || *audience == "openshift")
    } else {
        subjects.iter().all(|subject| subject.starts_with("system:"))
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

#[test]
fn only_the_services_that_run_a_cluster_are_no_other_user() {
    let others =
        |principal: &str| read(&format!(r#"{{"Statement": {{"Effect": "Allow", "Principal": {principal}}}}}"#)).others;
    assert!(others(r#"{"Service": ["ec2.amazonaws.com.cn", "pods.eks.amazonaws.com"]}"#).is_empty());
    assert!(others(r#"{"Federated": "arn:aws:iam::1:oidc-provider/x"}"#).is_empty());
    assert_eq!(others(r#"{"Service": ["eks.amazonaws.com", "lambda.amazonaws.com"]}"#), ["lambda.amazonaws.com"]);
    assert_eq!(others(r#"{"AWS": "arn:aws:iam::1:root"}"#), ["arn:aws:iam::1:root"]);
    assert_eq!(others(r#""*""#), ["*"]);
    assert_eq!(read("%7B").others.len(), 1);
}
