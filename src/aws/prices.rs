//! List prices of idle resources, in US dollars a month. They feed an estimate, never a decision.

pub const BASIS: &str = "estimate from us-east-1 list prices of August 2026, without usage";

const HOURS: f64 = 730.0;
pub const NAT_GATEWAY: f64 = 0.045 * HOURS;
pub const BALANCER: f64 = 0.0225 * HOURS;
pub const CLASSIC_BALANCER: f64 = 0.025 * HOURS;
pub const PUBLIC_ADDRESS: f64 = 0.005 * HOURS;
pub const ENDPOINT_IN_A_SUBNET: f64 = 0.01 * HOURS;
pub const TRANSIT_ATTACHMENT: f64 = 0.05 * HOURS;
pub const CONTROL_PLANE: f64 = 0.10 * HOURS;
pub const SNAPSHOT_GB: f64 = 0.05;

pub fn volume_gb(volume_type: &str) -> f64 {
    match volume_type {
        "gp2" => 0.10,
        "io1" | "io2" => 0.125,
        "st1" => 0.045,
        "sc1" => 0.015,
        "standard" => 0.05,
        _ => 0.08,
    }
}

/// Every family is priced as the general-purpose m5 of its size ($0.096 an hour for `large`), so GPU
/// machines cost far more than this says.
pub fn instance(instance_type: &str) -> f64 {
    let size = instance_type.rsplit('.').next().unwrap_or_default();
    let larges = match size {
        "nano" | "micro" | "small" => 0.25,
        "medium" => 0.5,
        "large" => 1.0,
        "xlarge" => 2.0,
        _ => size
            .strip_suffix("xlarge")
            .and_then(|count| count.parse::<u16>().ok())
            .map_or(48.0, |count| 2.0 * f64::from(count)),
    };
    larges * 0.096 * HOURS
}
