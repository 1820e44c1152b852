//! Which flags and values are taken, and what a refusal says.

use super::{assert_refused, parse, refusal, sweep};
use crate::cli::Command;
use crate::input::options::Output;

const EKS: &str = "arn:aws:eks:us-west-2:123456789012:cluster";

#[test]
fn a_bad_value_is_refused_with_its_fault() {
    for (line, words) in [
        ("cluster --id ''", "the name is empty"),
        ("cluster --id ' '", "the name is empty"),
        ("cluster --id '*'", "takes no wildcard"),
        ("cluster --id 'x?'", "takes no wildcard"),
        ("cluster --id 'a\nb'", "no control characters"),
        (&format!("cluster --id {}", "x".repeat(300)), "at most 256 characters"),
        ("cluster --id arn:aws:s3:::x", "not an EKS cluster's ARN"),
        (&format!("cluster --id {EKS}/"), "the name is empty"),
        ("cluster x --id y", "cannot be used with"),
        ("cluster x --also-tagged env=", "write KEY=VALUE, with neither empty"),
        ("cluster x --timeout 0s", "give more than zero"),
        ("cluster x --timeout 99999999999y", "give less than 100 years"),
        ("cluster x --timeout 5M", "write m for minutes"),
        ("cluster x --region us-west2", "did you mean us-west-2?"),
        ("cluster x --account 123", "an account id has 12 digits"),
        ("cluster x --role-arn arn:aws:iam::123456789012:user/a", "a role's ARN reads"),
        ("cluster x --only ec3", "did you mean ec2?"),
        ("cluster x --output dot", "only a plan can be drawn"),
        ("cluster x --output csv", "only `list` and `orphans` print CSV"),
        ("cluster x --data keep --snapshot-volumes", "--data keep forbids that"),
        ("cluster x --report /nonexistent/report.json", "cannot write /nonexistent/report.json"),
        ("vpc --id 'vpc-*'", "give an id such as vpc-0123456789abcdef0"),
        ("vpc sg-0123", "give an id such as vpc-0123456789abcdef0"),
        ("security-group --id ''", "give an id such as sg-0123456789abcdef0"),
        ("resource arn:nonsense", "give the id, ARN or name of a resource"),
        ("sweep --all --older-than 6h --shard 4/4", "write I/N, with I from 0 to N-1"),
        (&format!("sweep --match '{}'", "a*".repeat(50_000)), "at most 4096 characters"),
        ("nodes reap --max-unhealthy 101%", "a share such as 40%"),
        ("gardener wait dev --image gardenlinux", "write NAME:VERSION"),
    ] {
        assert_refused(parse(line), words, line);
    }
}

#[test]
fn a_flag_that_does_nothing_for_a_command_is_refused() {
    for (line, words) in [
        ("verify x --yes", "--yes has no effect on `teardown verify`"),
        ("--data purge kinds", "--data has no effect on `teardown kinds`"),
        ("keep x --snapshot-volumes", "--snapshot-volumes has no effect on `teardown keep`"),
        ("man . -q", "--quiet has no effect on `teardown man`"),
    ] {
        assert_refused(parse(line), words, line);
    }
}

#[test]
fn help_shows_only_the_flags_that_apply() {
    for (command, applies) in [("cluster", true), ("orphans", false), ("nodes status", false), ("kinds", false)] {
        let help = parse(&format!("{command} --help")).err().unwrap();
        for flag in ["--data", "--dry-run", "--settle"] {
            assert_eq!(help.contains(&format!("  {flag}")), applies, "{command} {flag}");
        }
    }
}

#[test]
fn a_name_works_bare_or_by_either_flag_and_common_flags_stand_anywhere() {
    for name in ["x", "--id x", "--name x", &format!("{EKS}/x")] {
        for line in [format!("-o json --dry-run cluster {name}"), format!("cluster {name} -o json --dry-run")] {
            let Ok((Command::Cluster(args), options)) = parse(&line) else { panic!("{line}") };
            let names: Vec<&str> = args.which.name.iter().chain(&args.which.id).map(|it| it.id.as_str()).collect();
            assert_eq!(names, ["x"], "{line}");
            assert!(options.dry_run && options.output == Output::Json, "{line}");
        }
    }
}

#[test]
fn an_arn_brings_its_region_and_account_and_a_flag_must_agree() {
    let place = |flags: &str| {
        let (Command::Cluster(args), options) = parse(&format!("cluster {EKS}/x {flags}"))? else { panic!() };
        options.place("cluster", String::new(), &args.which.name).map_err(refusal)
    };
    for flags in ["", "--region us-west-2"] {
        let place = place(flags).unwrap();
        assert_eq!((place.region.as_deref(), place.account.as_deref()), (Some("us-west-2"), Some("123456789012")));
    }
    assert_refused(place("--region eu-west-1"), "more than one region is given: eu-west-1, us-west-2", "two regions");
}

#[test]
fn half_a_sweep_is_refused() {
    for (flags, words) in [
        ("--all", "a sweep needs an age"),
        ("--older-than 6h", "would consider every cluster"),
        ("--older-than 6h --all --grace 1h", "nowhere to deliver one"),
        ("--older-than 6h --all --notify-command true", "sent only with a grace period"),
    ] {
        assert_refused(sweep(flags, None), words, flags);
    }
}
