//! Nightly sweeps with a grace period, over virtual weeks. Deliveries and tag writes fail, sweeps are killed or run
//! twice at once, and the owner postpones. Nothing may go unwarned, and what has expired must go in the end.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::sleep;

use super::builder::Fate;
use super::failing_seeds;
use super::situations::{HOUR, Story, cluster, policy, tag};
use super::sweep::{self, Inbox};
use crate::model::notice::Event;
use crate::rules::expiry::{self, Policy};

const SEEDS: u64 = 100;
const TROUBLED_NIGHTS: u32 = 14;
/// Longer than the longest postponement and grace period together.
const CALM_NIGHTS: u32 = 12;

async fn try_seed(seed: u64) -> Result<(), String> {
    let mut story = Story::new(seed, Fate::Doomed);
    let (world, inbox, target) = (story.world(), Inbox::default(), cluster(None));
    let (all, rng) = (world.left().len(), &mut story.rng);
    let policy = Policy { grace: HOUR * rng.u32(20..100), ..policy(6) };
    // The notices that were delivered before the latest postponement, and its date.
    let (mut outdated, mut postponed_to) = (0, Timestamp::MIN);
    for night in 0..TROUBLED_NIGHTS + CALM_NIGHTS {
        let mut happens = |share: f64| night < TROUBLED_NIGHTS && rng.f64() < share;
        let (is_postponed, is_killed, is_doubled) = (happens(0.15), happens(0.2), happens(0.2));
        if is_postponed && world.left().len() == all {
            (outdated, postponed_to) = (inbox.received.borrow().len(), world.date() + Duration::from_secs(4 * 86_400));
            world.barriers.take();
            tag(&world, |cluster| expiry::expiring(cluster, postponed_to)).await;
        }
        inbox.is_down.set(happens(0.3));
        world.barriers.borrow_mut().tag_writes = happens(0.2);
        let (was_whole, notices_before) = (world.left().len() == all, inbox.received.borrow().len());
        let sweeps = (0..=usize::from(is_doubled)).map(|_| sweep::once(&world, &policy, &target, &inbox));
        let last_change = world.tally.borrow().changes + rng.usize(1..5);
        tokio::select! {
            biased;
            () = world.has_changed(last_change), if is_killed => {}
            _ = futures::future::join_all(sweeps) => {}
        }
        let ended = world.date();
        sleep(HOUR * 24).await;
        let received = inbox.received.borrow();
        check!(
            !world.barriers.borrow().tag_writes || received.len() == notices_before,
            "night {night}: a notice that cannot be recorded was sent"
        );
        if was_whole && world.left().len() < all {
            let is_warned =
                received[outdated..].iter().any(|it| matches!(it.event, Event::Expired(deadline) if deadline <= ended));
            check!(is_warned && postponed_to <= ended, "night {night}: it went before its owner's deadline");
        }
        check!(
            night <= TROUBLED_NIGHTS + 5 || received.len() == notices_before,
            "night {night}: the notices never end"
        );
    }
    check!(world.tally.borrow().harm.is_empty(), "harm: {:?}", world.tally.borrow().harm);
    check!(world.left().is_empty(), "left after all: {:?}", world.left());
    Ok(())
}

#[test]
fn nothing_goes_unwarned_and_all_that_has_expired_goes() {
    let failures = failing_seeds(SEEDS, try_seed);
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
