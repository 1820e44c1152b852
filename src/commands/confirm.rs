//! Asks before anything is changed.

use std::io::IsTerminal;

use rustix::termios::{QueueSelector, tcflush};

use super::context::Context;
use crate::input::options::Output;
use crate::model::error::{Cause, Cut, Error};
use crate::report;
use crate::report::words::inert;

const NOT_CONFIRMED: &str = "NotConfirmed";

pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

pub fn unasked() -> Error {
    Error::refused(
        NOT_CONFIRMED,
        "nothing was changed, as there is no terminal to ask on",
        "pass --yes to go ahead, or --dry-run to see the plan",
    )
}

pub fn is_a_no(error: &Error) -> bool {
    matches!(*error.cause, Cause::Own { code: NOT_CONFIRMED, .. })
}

/// Shows text on the terminal, and keeps it out of a result that goes to a pipe or is JSON.
pub async fn show(context: &Context, text: &str) {
    if context.options.output == Output::Text && std::io::stdout().is_terminal() {
        let _ = report::print(text.to_owned()).await;
    } else {
        report::print_aside(text)
    }
}

/// Shows the plan and asks. With a `password`, only typing that is a yes.
pub async fn ask(context: &mut Context, plan: &str, question: &str, password: Option<&str>) -> Result<(), Error> {
    // Keys that were pressed during a long run are no answer to a question that nobody had read.
    let _ = tcflush(std::io::stdin(), QueueSelector::IFlush);
    show(context, plan).await;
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
    if password.is_some() && !agreed && !answer.trim().is_empty() {
        report::print_aside("That is not the name, so it counts as no.\n");
    }
    agreed
        .then_some(())
        .ok_or_else(|| Error::refused(NOT_CONFIRMED, "not confirmed, so nothing was changed", "run again and confirm"))
}

/// For commands whose plan is a few lines.
pub async fn require(context: &mut Context, plan: &str, question: &str) -> Result<(), Error> {
    match (context.options.yes, can_ask()) {
        (true, _) => Ok(()),
        (false, true) => ask(context, plan, question, None).await,
        (false, false) => Err(unasked()),
    }
}
