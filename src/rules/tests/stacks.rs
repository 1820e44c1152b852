//! What goes with a stack, what stays with one, and what a run remembers of a parent that has gone.

use super::*;
use crate::model::approval::Approval;
use crate::model::detail::{Detail, Stack};
use crate::model::kind::{Found, Role};
use crate::model::memory::Parent;
use crate::model::resource::{Data, Manager, Protection, State};
use crate::model::target::DataPolicy;

static UNKNOWN: Kind = Kind::new("unknown", "tag", Role::Other, Found::Searched);

fn remembering(id: &str, was_attached: bool, retains: bool) -> Memory {
    let parent = Parent { id: "gone".to_owned(), was_attached, retains };
    Memory { parents: [(id.to_owned(), parent)].into(), ..Memory::default() }
}

#[test]
fn a_stack_that_stays_keeps_the_members_that_only_it_can_delete() {
    let (mut b, stack) = one(&STACK, |it| it.detail = Detail::Stack(Stack::default().into()));
    let members = [&QUEUE, &UNKNOWN, &QUEUE].map(|kind| b.add(kind, None, &[]));
    members.iter().for_each(|member| b.relation(member, Relation::MemberOf, &stack));
    let [known, unknown, kept] = members.each_ref();
    assert_eq!(fates(&b, [known, unknown]), ["goes"; 2]);
    b.tag(kept, marks::KEEP, "yes");
    assert_eq!(fates(&b, [known, unknown, kept]), ["goes", "kept", "kept"]);
    b.edit(&stack).detail = Detail::Stack(Stack { has_custom_resources: true, ..Stack::default() }.into());
    assert_eq!(fates(&b, [known, unknown, kept]), ["blocked", "blocked", "kept"]);
    b.edit(&stack).state = State::DeleteFailed;
    assert_eq!(fates(&b, [known]), ["goes"]);
}

#[test]
fn a_stack_waits_for_the_search_that_shows_its_unknown_members() {
    let (b, stack) = one(&STACK, |_| {});
    let searched = |result| {
        with(&b, |it| {
            std::rc::Rc::make_mut(&mut it.kinds).insert(&UNKNOWN, Default::default());
            it.reads.record(Read::All(&UNKNOWN), result, Purpose::Guard);
        })
    };
    assert_eq!(fates_in(&searched(Known::Yes(())), &cluster(), [&stack]), ["goes"]);
    let failed = searched(Known::Failed(Failure::fatal("search", "Denied", "")));
    assert_eq!(fates_in(&failed, &cluster(), [&stack]), ["blocked"]);
}

#[test]
fn a_stack_that_is_imported_from_keeps_all_its_members() {
    let (mut b, stack) = one(&STACK, |_| {});
    let (member, importer) = (b.add(&QUEUE, None, &[]), b.add(&STACK, None, &[]));
    b.relation(&member, Relation::MemberOf, &stack);
    b.edit(&stack).link_from(Relation::Needs, &STACK, [&importer]);
    assert_eq!(fates(&b, [&stack, &member]), ["blocked"; 2]);
    assert_eq!(fates(&tagged(&b, &importer, &[OWNED[0], KEPT[0]]), [&stack, &member]), ["kept"; 2]);
}

#[test]
fn a_named_vpc_of_a_working_stack_stops_the_whole_run() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (stack, node) = (b.add(&STACK, None, &[]), b.instance(&subnet, &[], OWNED));
    b.relation(&vpc, Relation::MemberOf, &stack);
    let target = given(Scope::Vpc, &VPC, &vpc);
    assert_eq!(fate(&b, &target, &node), "blocked");
    assert_eq!(fate(&changed(&b, &stack, |it| it.state = State::DeleteFailed), &target, &node), "goes");
    b.tag(&vpc, OWNED[0].0, "owned");
    b.edit(&stack).protection = Protection::On;
    assert_eq!(fates(&b, [&vpc, &node]), ["blocked", "goes"]);
}

#[test]
fn a_disk_that_outlives_its_instance_was_rescued_unless_it_is_still_going() {
    let mut b = Builder::default();
    let disk = b.add(&VOLUME, None, &[]);
    let attached = &remembering(&disk, true, false);
    assert_eq!(fate_remembering(&b, attached, &disk), "foreign");
    assert_eq!(fate_remembering(&changed(&b, &disk, |it| it.state = State::Deleting), attached, &disk), "goes");
    let managed = changed(&b, &disk, |it| it.managed_by = Some(Manager::called("a service")));
    assert_eq!(fate_remembering(&managed, attached, &disk), "goes");
    assert_eq!(fate_remembering(&b, &remembering(&disk, false, false), &disk), "goes");
}

#[test]
fn what_a_deleted_stack_retained_is_data_and_its_other_members_are_stale_search_results() {
    let mut b = Builder::default();
    let (queue, unknown) = (b.add(&QUEUE, None, &[]), b.add(&UNKNOWN, None, OWNED));
    let retained = &remembering(&queue, false, true);
    assert_eq!(fate_remembering(&b, retained, &queue), "blocked");
    let deleting = &Target { data: Some(DataPolicy::Delete), ..cluster() };
    assert_eq!(fates_of(Case { inventory: &b.inventory(), target: deleting, memory: retained }, [&queue]), ["goes"]);
    assert_eq!(fate_remembering(&b, &remembering(&unknown, false, true), &unknown), "blocked");
    assert_eq!(fate_remembering(&b, &remembering(&unknown, false, false), &unknown), "foreign");
    assert_eq!(fates(&b, [&unknown]), ["blocked"]);
}

#[test]
fn an_untagged_group_of_another_stack_stays_unless_that_stack_made_the_vpc_too() {
    let mut b = Builder::default();
    let (vpc, stack) = (b.vpc(OWNED), b.add(&STACK, None, &[]));
    let group = b.group(&vpc, &[]);
    b.relation(&group, Relation::MadeIn, &stack);
    assert_eq!(fates(&b, [&group]), ["blocked"]);
    b.relation(&vpc, Relation::MadeIn, &stack);
    assert_eq!(fates(&b, [&group]), ["goes"]);
}

#[test]
fn naming_a_stack_does_not_agree_to_the_data_in_it() {
    let (mut b, stack) = one(&STACK, |_| {});
    let buckets = [Relation::MemberOf, Relation::RetainedBy].map(|relation| {
        let bucket = b.add(&BUCKET, None, &[]);
        b.edit(&bucket).data = Some(Data::Live);
        b.relation(&bucket, relation, &stack);
        bucket
    });
    assert_eq!(fates_in(&b.inventory(), &named(&STACK, &stack), buckets.each_ref()), ["blocked"; 2]);
}

#[test]
fn a_guard_s_approval_is_recorded_on_a_stack_s_members_so_they_must_be_known() {
    let (mut b, stack) = one(&STACK, |_| {});
    let queue = b.add(&QUEUE, None, OWNED);
    let approval = Some(Approval { at: now(), tags: vec![("env".to_owned(), "ci".to_owned())], sweep: None });
    let target = Target { approval, ..cluster() };
    let unread = |b: &Builder| fates_in(&failing(b, Read::Details(&STACK, stack.clone())), &target, [&queue]);
    assert_eq!([unread(&b), unread(&tagged(&b, &stack, &[("env", "ci")]))], [["blocked"], ["goes"]]);
}
