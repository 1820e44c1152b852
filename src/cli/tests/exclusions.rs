//! A slip in an exclusion never widens a sweep, and neither does a flag beside a config.

use super::sweep;
use crate::rules::clusters;
use crate::simulation::builder::{Builder, Pairs};

/// The names of those of these clusters that the sweep would consider.
fn considered(flags: &str, config: Option<&[u8]>, all: &[(&str, Pairs)]) -> Vec<String> {
    let mut builder = Builder::default();
    for (name, tags) in all {
        let vpc = builder.vpc(&[]);
        let (subnet, key) = (builder.subnet(&vpc, &[]), format!("kubernetes.io/cluster/{name}"));
        builder.instance(&subnet, &[], &[&[(key.as_str(), "owned")][..], tags].concat());
    }
    let policy = sweep(&format!("--older-than 6h {flags}"), config).unwrap().0.policy().unwrap();
    let found = clusters::all(&builder.inventory());
    assert_eq!(found.len(), all.len());
    found.iter().filter(|cluster| policy.selects(cluster)).map(|cluster| cluster.name().to_owned()).collect()
}

#[test]
fn a_slip_in_an_exclusion_spares_what_it_may_have_meant() {
    let all: [(&str, Pairs); 3] = [("prod", &[("env", "prod")]), ("staging", &[("env", "staging")]), ("ci", &[])];
    for slip in [
        "--exclude prod,staging",
        "--exclude 'prod staging'",
        "--exclude PROD --exclude Staging",
        "--exclude '{prod,staging}'",
        "--exclude arn:aws:eks:us-west-2:123456789012:cluster/prod,staging",
        "--exclude-tag ENV=Prod,Staging",
        "--exclude-tag env=",
        "--exclude-tag env=prod,staging",
        "--exclude-tag env=prod,env=staging",
    ] {
        assert_eq!(considered(slip, None, &all), ["ci"], "{slip}");
    }
}

#[test]
fn a_restriction_by_flag_adds_to_the_config_s() {
    let config = b"version = 1\nexclude = ['golden']\nexclude-tag = ['pinned']\ntag = ['purpose=e2e']";
    let (e2e, team) = (("purpose", "e2e"), ("team", "a"));
    let all: [(&str, Pairs); 5] = [
        ("golden", &[e2e, team]),
        ("pinned", &[e2e, team, ("pinned", "1")]),
        ("prod", &[team]),
        ("ci-1", &[e2e, team]),
        ("ci-7", &[e2e, ("hold", "1")]),
    ];
    assert_eq!(considered("", Some(config), &all), ["ci-1", "ci-7"]);
    for flag in ["--exclude ci-7", "--exclude-tag hold", "--tag team=a"] {
        assert_eq!(considered(flag, Some(config), &all), ["ci-1"], "{flag}");
    }
}
