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

/// Families whose sizes are not priced in proportion, and each size's dollars an hour.
const BY_SIZE: [(&str, &[(&str, f64)]); 11] = [
    (
        "g4dn",
        &[
            ("xlarge", 0.526),
            ("2xlarge", 0.752),
            ("4xlarge", 1.204),
            ("8xlarge", 2.176),
            ("12xlarge", 3.912),
            ("16xlarge", 4.352),
            ("metal", 7.824),
        ],
    ),
    (
        "g5",
        &[
            ("xlarge", 1.006),
            ("2xlarge", 1.212),
            ("4xlarge", 1.624),
            ("8xlarge", 2.448),
            ("12xlarge", 5.672),
            ("16xlarge", 4.096),
            ("24xlarge", 8.144),
            ("48xlarge", 16.288),
        ],
    ),
    (
        "g6",
        &[
            ("xlarge", 0.805),
            ("2xlarge", 0.978),
            ("4xlarge", 1.323),
            ("8xlarge", 2.014),
            ("12xlarge", 4.602),
            ("16xlarge", 3.397),
            ("24xlarge", 6.675),
            ("48xlarge", 13.35),
        ],
    ),
    (
        "g6e",
        &[
            ("xlarge", 1.861),
            ("2xlarge", 2.242),
            ("4xlarge", 3.004),
            ("8xlarge", 4.529),
            ("12xlarge", 10.493),
            ("16xlarge", 7.577),
            ("24xlarge", 15.066),
            ("48xlarge", 30.131),
        ],
    ),
    ("g5g", &[("xlarge", 0.42), ("2xlarge", 0.556), ("4xlarge", 0.828), ("8xlarge", 1.372), ("16xlarge", 2.744)]),
    ("inf1", &[("xlarge", 0.228), ("2xlarge", 0.362), ("6xlarge", 1.18), ("24xlarge", 4.721)]),
    ("inf2", &[("xlarge", 0.758), ("8xlarge", 1.968), ("24xlarge", 6.491), ("48xlarge", 12.981)]),
    ("p4d", &[("24xlarge", 21.958)]),
    ("p4de", &[("24xlarge", 27.447)]),
    ("p5", &[("4xlarge", 6.88), ("48xlarge", 55.04)]),
    ("p5en", &[("48xlarge", 63.296)]),
];

/// Dollars an hour for a `large`, by the first prefix that fits. Any other family is priced as m5.
const BY_FAMILY: [(&str, f64); 22] = [
    ("trn", 0.336),
    ("t4g", 0.0672),
    ("t3a", 0.0752),
    ("t", 0.0832),
    ("c6g", 0.068),
    ("c7g", 0.0725),
    ("c", 0.085),
    ("m6g", 0.077),
    ("m7g", 0.0816),
    ("r6g", 0.1008),
    ("r7g", 0.1071),
    ("r", 0.126),
    ("inf", 0.135),
    ("i", 0.172),
    ("x", 0.417),
    ("z", 0.186),
    ("dl", 0.273),
    ("d", 0.25),
    ("f", 0.4125),
    ("g", 0.2),
    ("p3", 0.765),
    ("p", 1.0),
];

pub fn instance(instance_type: &str) -> f64 {
    let (family, size) = instance_type.split_once('.').unwrap_or_default();
    let sizes = BY_SIZE.iter().filter(|(name, _)| *name == family).flat_map(|(_, sizes)| *sizes);
    let exact = sizes.into_iter().find_map(|(name, price)| (*name == size).then_some(*price));
    let large = BY_FAMILY.iter().find(|(prefix, _)| family.starts_with(prefix)).map_or(0.096, |(_, price)| *price);
    exact.unwrap_or(large * larges(size)) * HOURS
}

fn larges(size: &str) -> f64 {
    match size {
        "nano" => 0.0625,
        "micro" => 0.125,
        "small" => 0.25,
        "medium" => 0.5,
        "large" => 1.0,
        "xlarge" => 2.0,
        _ => size
            .strip_suffix("xlarge")
            .and_then(|count| count.parse::<u16>().ok())
            .map_or(48.0, |count| 2.0 * f64::from(count)),
    }
}
