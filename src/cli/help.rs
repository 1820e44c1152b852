//! The layout of the help. `-h` fits a screen, with what most people need, and `--help` has every flag.

use clap::Command;

const GROUPS: [(&str, &[&str]); 5] = [
    ("Delete", &["cluster", "vpc", "security-group", "resource"]),
    ("Look, and change nothing", &["list", "orphans", "verify", "explain"]),
    ("Clean up on a schedule", &["sweep", "expire", "keep"]),
    ("Set up", &["iam-policy", "kinds", "completions", "man"]),
    ("Separate tools for running clusters", &["nodes", "gardener"]),
];

/// The ids of the flags that `-h` shows for the commands in the first three groups.
const IN_SHORT_HELP: [&str; 25] = [
    "all",
    "all_regions",
    "also_tagged",
    "cluster",
    "config",
    "controller_leftovers",
    "data",
    "delay",
    "dry_run",
    "exclude",
    "grace",
    "match",
    "max_age",
    "notify_url",
    "older_than",
    "output",
    "profile",
    "region",
    "remove",
    "sort",
    "tag",
    "verbose",
    "with_plumbing",
    "with_related",
    "yes",
];

pub fn arrange(root: Command) -> Command {
    let mut list = String::new();
    for (heading, names) in GROUPS {
        list += &format!("{heading}:\n");
        for command in names.iter().filter_map(|name| root.find_subcommand(name)) {
            list += &format!("  {:<15} {}\n", command.get_name(), command.get_about().unwrap_or_default());
        }
        list += "\n";
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} teardown <COMMAND> [OPTIONS]\n\n{list}`teardown <COMMAND> -h` shows its main options, and `--help` shows all.\n`teardown --version` shows the version.{{after-help}}"
    );
    root.help_template(template)
}

/// clap then spreads `--help` over three lines for each flag, so this is applied only for `-h`.
pub fn shorten(command: Command) -> Command {
    if !GROUPS[..3].iter().any(|(_, names)| names.contains(&command.get_name())) {
        return command;
    }
    command.mut_args(|arg| {
        let is_rare = !arg.is_positional() && !IN_SHORT_HELP.contains(&arg.get_id().as_str());
        arg.hide_short_help(is_rare)
    })
}

#[test]
fn every_command_is_in_a_group_and_its_short_help_fits_a_screen() {
    let mut root = super::command().mut_subcommands(shorten).term_width(80);
    root.build();
    assert!(root.render_help().to_string().lines().count() <= 45);
    for command in root.get_subcommands_mut().filter(|command| command.get_name() != "help") {
        assert!(GROUPS.iter().any(|(_, names)| names.contains(&command.get_name())), "{}", command.get_name());
        assert!(command.get_about().unwrap().to_string().len() <= 62, "{}", command.get_name());
        let help = command.render_help().to_string();
        assert!(help.lines().count() <= 45, "{help}");
    }
}
