//! Asks before anything is changed.

use std::io::IsTerminal;

use super::context::Context;
use crate::input::options::Output;
use crate::model::error::{Cut, Error};
use crate::report;
use crate::report::words::inert;

pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

pub fn unasked() -> Error {
    Error::refused(
        "NotConfirmed",
        "nothing was changed, as there is no terminal to ask on",
        "pass --yes to go ahead, or --dry-run to see the plan",
    )
}

/// Shows the plan and asks. With a `password`, only typing that is a yes.
pub async fn ask(context: &mut Context, plan: &str, question: &str, password: Option<&str>) -> Result<(), Error> {
    let on_stdout = context.options.output == Output::Text && std::io::stdout().is_terminal();
    if on_stdout {
        let _ = report::print(plan.to_owned()).await;
    } else {
        report::print_aside(plan)
    }
    let how = password.map_or_else(|| "[y/N]".to_owned(), |word| format!("Type {} to confirm:", inert(word)));
    let mut prompt = report::aside_page();
    prompt.line(0, &format!("{} {how}", console::style(inert(question)).bold().for_stderr()));
    report::print_aside(&format!("\n{} ", prompt.text.trim_end()));
    let reading = tokio::task::spawn_blocking(|| std::io::stdin().lines().next());
    let answer = tokio::select! {
        code = context.limits.interrupt.raised() => {
            report::print_aside("\n");
            return Err(Cut::Signal(code).into());
        }
        line = reading => line.ok().flatten().and_then(Result::ok).unwrap_or_default(),
    };
    context.restart_clock();
    let agreed = password
        .map_or_else(|| matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), |word| answer.trim() == word);
    agreed
        .then_some(())
        .ok_or_else(|| Error::refused("NotConfirmed", "not confirmed, so nothing was changed", "run again and confirm"))
}

/// For commands whose plan is a few lines.
pub async fn require(context: &mut Context, plan: &str, question: &str) -> Result<(), Error> {
    match (context.options.yes, can_ask()) {
        (true, _) => Ok(()),
        (false, true) => ask(context, plan, question, None).await,
        (false, false) => Err(unasked()),
    }
}
