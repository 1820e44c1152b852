//! `teardown list`.

use serde_json::json;

use super::context::Context;
use super::reach::Reach;
use crate::aws::prices;
use crate::outcome::{Ending, Problem};
use crate::report::clusters::{self, Row};
use crate::report::json::SCHEMA;
use crate::words;

/// List every cluster that a mark reveals, with its age, size and estimated cost
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown list\n  teardown list --all-regions --output json")]
pub struct Args {
    #[command(flatten)]
    reach: Reach,
}

impl Args {
    pub async fn run(self, context: Context) -> Result<Ending, Problem> {
        let survey = self.reach.survey(&context).await;
        let regions = survey.accounts.iter().flat_map(|(_, regions)| regions);
        let rows: Vec<Row> = regions
            .flat_map(|region| {
                region.clusters.iter().map(|cluster| Row {
                    account: &region.aws.session.account,
                    region: &region.aws.region,
                    cluster,
                })
            })
            .collect();
        let document = json!({
            "schema": SCHEMA,
            "command": "list",
            "clusters": rows.iter().map(Row::json).collect::<Vec<_>>(),
            "not_checked": context.common.skipped(),
            "errors": survey.summary.errors,
            "cost_basis": prices::BASIS,
        });
        let (count, total) = (rows.len(), rows.iter().fold(0.0, |sum, row| sum + row.cluster.monthly_usd()));
        let text = match count {
            0 if !survey.summary.errors.is_empty() => String::new(),
            0 => format!("No cluster found in {}.\n", survey.extent()),
            _ => {
                let table = clusters::table(rows.into_iter().map(|row| (row, String::new())), "");
                format!(
                    "{table}\n{} in {}: {} a month ({}).\n",
                    words::count(count, "cluster"),
                    survey.extent(),
                    words::dollars(total),
                    prices::BASIS
                )
            }
        };
        Ok(context.deliver(&document, &text, &survey.summary.errors, survey.summary.ending))
    }
}
