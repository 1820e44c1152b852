use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures::FutureExt;
use tokio::time::Instant;

use super::limiter::{Limiter, Rate};
use super::limits::{Interrupt, Limits};
use super::retry::{Delays, Fault, Op, Retry, RetryLimit, all_pages};
use crate::model::error::Cut;
use crate::model::failure::{Class, Result};

const DELETE: Op = Op::new("ec2", "DeleteThing").gone(&["Thing.NotFound"]).blocked(&["InUse", "Invalid: in use"]);

/// Answers with each fault in turn, then succeeds. Returns the result, the attempts and the renewals.
async fn call(faults: Vec<Fault>) -> (Result<Option<()>>, usize, usize) {
    let (attempts, renewals) = (Cell::new(0), Cell::new(0));
    let renew = || renewals.set(renewals.get() + 1);
    let retry = Retry { renew: &renew, ..Retry::new(RetryLimit::NORMAL) };
    let attempt = || {
        let fault = faults.get(attempts.replace(attempts.get() + 1)).cloned();
        async move { fault.map_or(Ok(()), Err) }.boxed_local()
    };
    (retry.call(&DELETE, &attempt).await, attempts.get(), renewals.get())
}

fn times(count: usize, code: &str) -> Vec<Fault> {
    vec![Fault::new(code, ""); count]
}

#[tokio::test(start_paused = true)]
async fn only_the_operations_own_code_means_gone_and_it_is_not_retried() {
    assert_eq!(call(times(1, "Thing.NotFound")).await, (Ok(None), 1, 0));
    assert_eq!(call(times(1, "Other.NotFound")).await.0.unwrap_err().class, Class::Fatal);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_is_handed_back_at_once_with_its_class() {
    for (code, message, class) in [
        ("InUse", "", Class::Blocked),
        ("Invalid", "It is In Use.", Class::Blocked),
        ("Invalid", "malformed", Class::Fatal),
        ("AccessDenied", "", Class::Denied),
    ] {
        let (result, attempts, _) = call(vec![Fault::new(code, message)]).await;
        assert_eq!((result.unwrap_err().class, attempts), (class, 1), "{code} {message}");
    }
}

#[tokio::test(start_paused = true)]
async fn throttling_is_retried_without_a_count_and_server_faults_with_one() {
    assert_eq!(call(times(40, "Throttling")).await, (Ok(Some(())), 41, 0));
    let (result, attempts, _) = call(vec![Fault { status: Some(503), ..Fault::new("Odd", "") }; 40]).await;
    assert_eq!((result.unwrap_err().class, attempts), (Class::Transient, 10));
}

#[tokio::test(start_paused = true)]
async fn expired_credentials_are_renewed_twice_at_most() {
    assert_eq!(call(times(2, "ExpiredToken")).await, (Ok(Some(())), 3, 2));
    assert_eq!(call(times(3, "ExpiredToken")).await.0.unwrap_err().class, Class::Credentials);
}

#[tokio::test(start_paused = true)]
async fn an_attempt_that_hangs_is_given_up() {
    let retry = Retry { jitter: &|| 0.5, ..Retry::new(RetryLimit::SHORT) };
    let began = Instant::now();
    let failure = retry.call::<()>(&DELETE, &|| std::future::pending().boxed_local()).await.unwrap_err();
    assert_eq!((failure.code.as_str(), began.elapsed().as_secs()), ("NoAnswer", 16));
}

#[test]
fn delays_double_up_to_their_limit() {
    let mut delays = Delays::new(Duration::from_secs(1), Duration::from_secs(5));
    assert_eq!([(); 5].map(|()| delays.next().as_secs()), [1, 2, 4, 5, 5]);
}

async fn pages(replies: &[(&[u8], &str)]) -> Result<Vec<u8>> {
    let replies = RefCell::new(replies.iter());
    all_pages(&DELETE, async |_| {
        Ok(replies.borrow_mut().next().map(|(items, token)| (items.to_vec(), Some((*token).to_owned()))))
    })
    .await
}

#[tokio::test]
async fn an_empty_page_does_not_end_a_list_and_a_repeated_token_fails_it() {
    assert_eq!(pages(&[(&[1], "a"), (&[], "b"), (&[2], "")]).await, Ok(vec![1, 2]));
    assert_eq!(pages(&[(&[1], "a"), (&[1], "a")]).await.unwrap_err().code, "EndlessList");
}

#[tokio::test(start_paused = true)]
async fn the_limiter_lets_a_burst_through_and_then_paces() {
    let (limiter, began) = (Limiter::default(), Instant::now());
    let take = async |name, calls| {
        for _ in 0..calls {
            limiter.bucket("ec2", name, Rate::new(20.0, 2.0)).take().await;
        }
        began.elapsed().as_secs()
    };
    assert_eq!([take("one", 19).await, take("other", 19).await, take("one", 20).await], [0, 0, 10]);
}

#[tokio::test(start_paused = true)]
async fn throttling_slows_the_limiter_once_a_burst_and_success_restores_it() {
    let bucket = Limiter::default().bucket("ec2", "", Rate::new(1.0, 1.0));
    let wait = async || {
        let began = Instant::now();
        bucket.take().await;
        began.elapsed().as_millis() / 100
    };
    (0..5).for_each(|_| bucket.throttled());
    assert_eq!(wait().await, 20);
    (0..50).for_each(|_| bucket.succeeded());
    assert!((9..=10).contains(&wait().await));
}

#[tokio::test(start_paused = true)]
async fn a_signal_wins_over_the_deadline() {
    let limits = Limits::new(Duration::from_secs(1), Interrupt::default());
    assert_eq!(limits.bound(std::future::pending::<()>()).await, Err(Cut::Deadline));
    limits.interrupt.raise(143);
    assert_eq!(limits.bound(async {}).await, Err(Cut::Signal(143)));
}

#[tokio::test(start_paused = true)]
async fn waiting_for_a_connection_is_not_part_of_an_attempt() {
    let connections = tokio::sync::Semaphore::new(1);
    let retry =
        Retry { connections: Some(&connections), ..Retry::new(RetryLimit { attempts: 1, ..RetryLimit::SHORT }) };
    let slow = || tokio::time::sleep(Duration::from_secs(3)).map(Ok).boxed_local();
    let replies = futures::future::join_all((0..5).map(|_| retry.call(&DELETE, &slow))).await;
    assert!(replies.iter().all(Result::is_ok));
}
