//! The commands that finish the job, as text and as JSON.

use serde::Serialize;

use super::command::Commands;
use super::page::Page;
use super::words::{count, inert};
use crate::model::outcome::{Next, Summary, Why};

#[derive(Serialize)]
pub struct NextEntry {
    pub command: String,
    pub why: String,
}

pub fn entries(summary: &Summary, commands: Commands) -> Vec<NextEntry> {
    summary.next.iter().map(|next| NextEntry { command: commands.removing(&next.target), why: why(next) }).collect()
}

fn why(next: &Next) -> String {
    let more = count(next.removes, "more resource");
    match next.why {
        Why::Unfinished => format!("This run did not finish. Running it again deletes {more}"),
        Why::Related => {
            format!("To delete {more}, including the untagged ones that only this cluster used")
        }
        Why::SecondName => format!("Cluster API gave this cluster a second name. With both, the run deletes {more}"),
        Why::VpcContents => format!("--with-plumbing deletes the VPC with its subnets, gateways and groups: {more}"),
    }
}

pub fn section(page: &mut Page, summary: &Summary, commands: Commands) {
    show(page, &entries(summary, commands));
}

pub fn show(page: &mut Page, entries: &[NextEntry]) {
    if !entries.is_empty() {
        page.heading("Next");
    }
    for NextEntry { command, why } in entries {
        page.line(2, &inert(&format!("{why}:")));
        page.command(command);
    }
}
