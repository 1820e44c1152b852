//! List prices of idle resources, in US dollars a month. They feed an estimate, never a decision.
//!
//! The figures for instances are AWS's on-demand prices for Linux in us-east-1, as Karpenter recorded them on
//! 2026-07-13 in `pkg/providers/pricing/zz_generated.pricing_aws.go`.

pub const BASIS: &str = "estimate from us-east-1 list prices of mid-2026, without usage";

const HOURS: f64 = 730.0;
pub const NAT_GATEWAY: f64 = 0.045 * HOURS;
pub const BALANCER: f64 = 0.0225 * HOURS;
pub const CLASSIC_BALANCER: f64 = 0.025 * HOURS;
pub const PUBLIC_ADDRESS: f64 = 0.005 * HOURS;
pub const ENDPOINT_IN_A_SUBNET: f64 = 0.01 * HOURS;
pub const TRANSIT_ATTACHMENT: f64 = 0.05 * HOURS;
pub const CONTROL_PLANE: f64 = 0.10 * HOURS;
pub const SNAPSHOT_GB: f64 = 0.05;
/// Lustre's scratch storage, which the CSI driver makes by default.
pub const FSX_GB: f64 = 0.14;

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

/// Dollars an hour for the types that are not priced in proportion to their size.
#[rustfmt::skip]
const BY_TYPE: &[(&str, f64)] = &[
    ("c1.medium", 0.13), ("c1.xlarge", 0.52), ("g4ad.xlarge", 0.379), ("g4ad.2xlarge", 0.541), ("g4ad.4xlarge", 0.867),
    ("g4ad.8xlarge", 1.734), ("g4ad.16xlarge", 3.468), ("g4dn.xlarge", 0.526), ("g4dn.2xlarge", 0.752),
    ("g4dn.4xlarge", 1.204), ("g4dn.8xlarge", 2.176), ("g4dn.12xlarge", 3.912), ("g4dn.16xlarge", 4.352),
    ("g4dn.metal", 7.824), ("g5.xlarge", 1.006), ("g5.2xlarge", 1.212), ("g5.4xlarge", 1.624), ("g5.8xlarge", 2.448),
    ("g5.12xlarge", 5.672), ("g5.16xlarge", 4.096), ("g5.24xlarge", 8.144), ("g5.48xlarge", 16.288),
    ("g5g.xlarge", 0.42), ("g5g.2xlarge", 0.556), ("g5g.4xlarge", 0.828), ("g5g.8xlarge", 1.372),
    ("g5g.16xlarge", 2.744), ("g5g.metal", 2.744), ("g6.xlarge", 0.805), ("g6.2xlarge", 0.978), ("g6.4xlarge", 1.323),
    ("g6.8xlarge", 2.014), ("g6.12xlarge", 4.602), ("g6.16xlarge", 3.397), ("g6.24xlarge", 6.675),
    ("g6.48xlarge", 13.35), ("g6e.xlarge", 1.861), ("g6e.2xlarge", 2.242), ("g6e.4xlarge", 3.004),
    ("g6e.8xlarge", 4.529), ("g6e.12xlarge", 10.493), ("g6e.16xlarge", 7.577), ("g6e.24xlarge", 15.066),
    ("g6e.48xlarge", 30.131), ("g6f.large", 0.202), ("g7.2xlarge", 2.52), ("g7.4xlarge", 3.042), ("g7.8xlarge", 4.086),
    ("g7.12xlarge", 7.128), ("g7.24xlarge", 14.257), ("g7.48xlarge", 28.513), ("g7e.2xlarge", 3.363),
    ("g7e.4xlarge", 3.998), ("g7e.8xlarge", 5.268), ("g7e.12xlarge", 8.286), ("g7e.24xlarge", 16.572),
    ("g7e.48xlarge", 33.144), ("gr6.4xlarge", 1.539), ("gr6.8xlarge", 2.446), ("gr6f.4xlarge", 1.066),
    ("hpc7g.4xlarge", 1.683), ("hpc7g.8xlarge", 1.683), ("hpc7g.16xlarge", 1.683), ("inf1.xlarge", 0.228),
    ("inf1.2xlarge", 0.362), ("inf1.6xlarge", 1.18), ("inf1.24xlarge", 4.721), ("inf2.xlarge", 0.758),
    ("inf2.8xlarge", 1.968), ("inf2.24xlarge", 6.491), ("inf2.48xlarge", 12.981), ("m8gb.metal-24xl", 14.806),
    ("p5.4xlarge", 6.88), ("p5.48xlarge", 55.04), ("r8gb.metal-24xl", 18.539), ("u-12tb1.112xlarge", 109.2),
    ("u-18tb1.112xlarge", 163.8), ("u-24tb1.112xlarge", 218.4), ("u-3tb1.56xlarge", 27.3), ("u-6tb1.56xlarge", 46.404),
    ("u-6tb1.112xlarge", 54.6), ("u-9tb1.112xlarge", 81.9), ("u7i-12tb.224xlarge", 125.582),
    ("u7i-6tb.112xlarge", 62.79), ("u7i-8tb.112xlarge", 83.72), ("u7in-16tb.224xlarge", 180.476),
    ("u7in-24tb.224xlarge", 270.731), ("u7in-32tb.224xlarge", 360.987),
];

/// Dollars an hour for a `large`, or for that share of a bigger size if the family has none.
#[rustfmt::skip]
const BY_FAMILY: &[(&str, f64)] = &[
    ("a1", 0.051), ("c3", 0.105), ("c4", 0.1), ("c5", 0.085), ("c5a", 0.077), ("c5ad", 0.086), ("c5d", 0.096),
    ("c5n", 0.108), ("c6a", 0.0765), ("c6g", 0.068), ("c6gd", 0.0768), ("c6gn", 0.0864), ("c6i", 0.085),
    ("c6id", 0.1008), ("c6in", 0.1134), ("c7a", 0.1026), ("c7g", 0.0725), ("c7gd", 0.0907), ("c7gn", 0.1248),
    ("c7i", 0.0892), ("c7i-flex", 0.0848), ("c8a", 0.1078), ("c8g", 0.0798), ("c8gb", 0.1185), ("c8gd", 0.098),
    ("c8gn", 0.1185), ("c8i", 0.0937), ("c8i-flex", 0.089), ("c8ib", 0.1361), ("c8id", 0.1109), ("c8in", 0.1361),
    ("c8ine", 0.1701), ("c9g", 0.0869), ("c9gd", 0.1068), ("cr1", 0.2188), ("d2", 0.345), ("d3", 0.2497),
    ("d3en", 0.2629), ("dl1", 0.2731), ("f1", 0.4125), ("f2", 0.165), ("g2", 0.1625), ("g3", 0.1425), ("g3s", 0.375),
    ("g6f", 0.1187), ("h1", 0.117), ("i2", 0.4263), ("i3", 0.156), ("i3en", 0.226), ("i4g", 0.1544), ("i4i", 0.1716),
    ("i7i", 0.1888), ("i7ie", 0.2599), ("i8g", 0.1716), ("i8ge", 0.2373), ("im4gn", 0.1819), ("is4gen", 0.2882),
    ("m1", 0.175), ("m2", 0.1225), ("m3", 0.133), ("m4", 0.1), ("m5", 0.096), ("m5a", 0.086), ("m5ad", 0.103),
    ("m5d", 0.113), ("m5dn", 0.136), ("m5n", 0.119), ("m5zn", 0.1652), ("m6a", 0.0864), ("m6g", 0.077),
    ("m6gd", 0.0904), ("m6i", 0.096), ("m6id", 0.1187), ("m6idn", 0.1591), ("m6in", 0.1392), ("m7a", 0.1159),
    ("m7g", 0.0816), ("m7gd", 0.1068), ("m7i", 0.1008), ("m7i-flex", 0.0958), ("m8a", 0.1217), ("m8azn", 0.2065),
    ("m8g", 0.0898), ("m8gb", 0.1455), ("m8gd", 0.1153), ("m8gn", 0.1455), ("m8i", 0.1058), ("m8i-flex", 0.1006),
    ("m8ib", 0.1671), ("m8id", 0.1305), ("m8idb", 0.1909), ("m8idn", 0.1909), ("m8in", 0.1671), ("m8ine", 0.2089),
    ("m9g", 0.0978), ("m9gd", 0.1257), ("p2", 0.45), ("p3", 0.765), ("p3dn", 0.6502), ("p4d", 0.4575), ("p4de", 0.5718),
    ("p5en", 0.6593), ("p6-b200", 1.187), ("p6-b300", 1.4835), ("r3", 0.1663), ("r4", 0.133), ("r5", 0.126),
    ("r5a", 0.113), ("r5ad", 0.131), ("r5b", 0.149), ("r5d", 0.144), ("r5dn", 0.167), ("r5n", 0.149), ("r6a", 0.1134),
    ("r6g", 0.1008), ("r6gd", 0.1152), ("r6i", 0.126), ("r6id", 0.1512), ("r6idn", 0.1954), ("r6in", 0.1743),
    ("r7a", 0.1522), ("r7g", 0.1071), ("r7gd", 0.1361), ("r7i", 0.1323), ("r7iz", 0.186), ("r8a", 0.1598),
    ("r8g", 0.1178), ("r8gb", 0.1822), ("r8gd", 0.147), ("r8gn", 0.1822), ("r8i", 0.1389), ("r8i-flex", 0.132),
    ("r8ib", 0.2092), ("r8id", 0.1663), ("r8idb", 0.2345), ("r8idn", 0.2345), ("r8in", 0.2092), ("t1", 0.16),
    ("t2", 0.0928), ("t3", 0.0832), ("t3a", 0.0752), ("t4g", 0.0672), ("trn1", 0.3359), ("trn1n", 0.3872),
    ("vt1", 0.1083), ("x1", 0.2084), ("x1e", 0.417), ("x2gd", 0.167), ("x2idn", 0.2084), ("x2iedn", 0.4168),
    ("x2iezn", 0.417), ("x8g", 0.1954), ("x8i", 0.2188), ("z1d", 0.186),
];

/// A typical `large`, by the letters that begin the name, for a type that the tables above lack.
#[rustfmt::skip]
const BY_SERIES: &[(&str, f64)] = &[
    ("c", 0.094), ("d", 0.25), ("dl", 0.273), ("f", 0.165), ("g", 0.3), ("gr", 0.15), ("i", 0.189), ("im", 0.182),
    ("inf", 0.135), ("p", 1.0), ("r", 0.139), ("t", 0.083), ("trn", 0.336), ("u", 0.3), ("x", 0.219), ("z", 0.186),
];

/// A series that is not known either is priced as m5.
const OTHER_LARGE: f64 = 0.096;

pub fn instance(instance_type: &str) -> f64 {
    let (family, size) = instance_type.split_once('.').unwrap_or_default();
    let series = family.split(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
    let large = find(BY_FAMILY, family).or_else(|| find(BY_SERIES, series)).unwrap_or(OTHER_LARGE);
    find(BY_TYPE, instance_type).unwrap_or(large * larges(family, size)) * HOURS
}

fn find(table: &[(&str, f64)], wanted: &str) -> Option<f64> {
    table.iter().find_map(|&(name, price)| (name == wanted).then_some(price))
}

/// How many of the family's `large` a size is worth.
fn larges(family: &str, size: &str) -> f64 {
    match size {
        "nano" => 0.0625,
        "micro" => 0.125,
        "small" => 0.25,
        "medium" => 0.5,
        "large" => 1.0,
        "xlarge" => 2.0,
        _ => {
            let count = size.strip_suffix("xlarge").or_else(|| size.strip_prefix("metal-")?.strip_suffix("xl"));
            2.0 * f64::from(count.and_then(|count| count.parse().ok()).unwrap_or_else(|| metal_xlarges(family)))
        }
    }
}

/// A plain `metal` does not name its size, which is that of the family's biggest virtual machine.
fn metal_xlarges(family: &str) -> u16 {
    match family {
        "a1" => 4,
        "m5zn" | "x2iezn" | "z1d" => 12,
        "i3" | "x2gd" => 16,
        "c5n" => 18,
        "i4i" | "x2idn" | "x2iedn" => 32,
        _ => match family.get(1..3) {
            Some("6g" | "7g") => 16,
            Some("6i") => 32,
            Some("6a") => 48,
            _ => 24,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::{HOURS, instance};

    #[test]
    fn an_instance_costs_its_list_price() {
        for (name, listed) in [
            ("t3.micro", 0.0104),
            ("m5.large", 0.096),
            ("r8idn.96xlarge", 45.02),
            ("m7i.metal-48xl", 9.68),
            ("c6a.metal", 7.344),
            ("a1.metal", 0.408),
            ("g5g.metal", 2.744),
            ("g7e.2xlarge", 3.36),
            ("p6-b200.48xlarge", 113.93),
        ] {
            let hourly = instance(name) / HOURS;
            assert!((hourly / listed - 1.0).abs() < 0.01, "{name} costs {listed}, not {hourly}");
        }
    }

    #[test]
    fn an_unknown_family_is_priced_by_its_series_or_else_as_m5() {
        assert_eq!(instance("r99z.2xlarge"), instance("r98.2xlarge"));
        assert!(instance("r99z.2xlarge") > instance("c99z.2xlarge"));
        assert_eq!(instance("q1.2xlarge"), instance("m5.2xlarge"));
    }
}
