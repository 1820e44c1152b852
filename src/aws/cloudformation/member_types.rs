//! What a stack's delete does to the members for which teardown has no kind. Types are written without `AWS::`.

/// How the types begin that only join or configure other members. A plan does not mention them.
const FITTINGS: [&str; 12] = [
    "CDK::Metadata",
    "EC2::EIPAssociation",
    "EC2::NetworkAclEntry",
    "EC2::Route",
    "EC2::SecurityGroup",
    "EC2::Subnet",
    "EC2::VPCCidrBlock",
    "EC2::VPCDHCPOptionsAssociation",
    "EC2::VPCGatewayAttachment",
    "IAM::Policy",
    "S3::BucketPolicy",
    "SQS::QueuePolicy",
];

/// How the types begin that hold nothing which the template could not make again.
const DISPOSABLE: [&str; 34] = [
    "ApplicationAutoScaling::",
    "AutoScaling::",
    "CloudFormation::WaitCondition",
    "CloudWatch::Alarm",
    "CloudWatch::CompositeAlarm",
    "CloudWatch::Dashboard",
    "Custom::AWSCDK",
    "Custom::LogRetention",
    "Custom::NLBRegister",
    "Custom::SubnetRegister",
    "Custom::VpcRestrictDefaultSG",
    "EC2::",
    "EKS::",
    "ElasticLoadBalancingV2::",
    "Events::EventBusPolicy",
    "IAM::",
    "KMS::Alias",
    "Lambda::",
    "Logs::MetricFilter",
    "Logs::ResourcePolicy",
    "Logs::SubscriptionFilter",
    "RolesAnywhere::",
    "Route53::HealthCheck",
    "Route53::RecordSet",
    "S3::AccessPoint",
    "SNS::",
    "SQS::QueueInlinePolicy",
    "SSM::Association",
    "SSM::Document",
    "Scheduler::",
    "SecretsManager::ResourcePolicy",
    "SecretsManager::RotationSchedule",
    "StepFunctions::StateMachine",
    "WAFv2::WebACLAssociation",
];

/// CDK's Helm charts and manifests. Their delete removes their claims, and with those their volumes.
const UNINSTALLED: [&str; 2] = ["Custom::AWSCDK-EKS-HelmChart", "Custom::AWSCDK-EKS-KubernetesResource"];

/// CDK's first EKS module makes the control plane with a custom resource, whose id is the cluster's name.
pub const CDK_CLUSTER: &str = "Custom::AWSCDK-EKS-Cluster";
pub const FUNCTION: &str = "Lambda::Function";

pub fn is_fitting(stack_type: &str) -> bool {
    FITTINGS.iter().any(|start| stack_type.starts_with(start))
}

/// Any other type counts as data.
pub fn is_disposable(stack_type: &str) -> bool {
    !UNINSTALLED.contains(&stack_type) && DISPOSABLE.iter().any(|start| stack_type.starts_with(start))
}

pub fn is_custom(stack_type: &str) -> bool {
    stack_type.starts_with("Custom::") || stack_type == "CloudFormation::CustomResource"
}
