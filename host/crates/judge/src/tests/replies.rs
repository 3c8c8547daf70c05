//! What the suites make of replies, timings and listings.

use std::time::Duration;

use hookproof_model::recording::{Entry, Moment, NotCalled, Purpose};
use hookproof_model::{Budget, Call, Outcome};
use hookproof_testing::{Recorded, reply, result, seeded};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{judged, verdict, verdicts};

fn replying(replies: impl Fn(usize) -> Value) -> Recorded {
    annotated(json!({}), replies)
}

fn annotated(mut annotations: Value, replies: impl Fn(usize) -> Value) -> Recorded {
    annotations["readOnlyHint"] = true.into();
    Recorded::of(json!({ "annotations": annotations })).replying(|nth| reply(replies(nth)))
}

fn with_volatile(pointer: &str, mut recorded: Recorded) -> Recorded {
    recorded.recording.case.expectations.volatile = vec![pointer.into()];
    recorded
}

fn time(second: usize) -> String {
    format!("2024-05-06T07:08:0{second}Z")
}

fn uuid(nth: usize) -> String {
    format!("9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6{nth}")
}

verdicts! { "idempotency":
    equal_replies: replying(|_| json!({ "count": 1 })) => "PASS";
    replies_that_differ: replying(|nth| json!({ "count": nth })) => "FAIL IDEMP-001";
    only_the_last_reply_differs: replying(|nth| json!(nth == 6)) => "FAIL IDEMP-001";
    only_the_first_reply_differs: replying(|nth| json!(nth == 1)) => "WARN IDEMP-005";
    large_integers_are_compared_exactly:
        Recorded::reader().replying(|nth| reply(format!("[900719925474099300000{nth}]"))) => "FAIL IDEMP-001";
    key_order_is_no_difference:
        replying(|nth| if nth == 3 { json!({ "b": 2, "a": 1 }) } else { json!({ "a": 1, "b": 2 }) }) => "PASS";
    meta_is_no_difference:
        Recorded::reader().replying(|nth| result(&json!({ "content": [], "_meta": { "n": nth } }))) => "PASS";
    a_fixed_timestamp: replying(|_| json!({ "at": time(1) })) => "WARN IDEMP-002";
    a_moving_timestamp: replying(|nth| json!({ "at": time(nth) })) => "FAIL IDEMP-001 IDEMP-002";
    a_fixed_uuid: replying(|_| json!([uuid(1)])) => "WARN IDEMP-003";
    a_new_uuid_each_time: replying(|nth| json!([uuid(nth)])) => "FAIL IDEMP-001 IDEMP-003";
    a_version_is_no_timestamp_or_id: replying(|_| json!("release 12.4.1, build 2048")) => "PASS";
    volatile_waives_its_place: with_volatile("/took", replying(|nth| json!({ "took": nth }))) => "PASS";
    volatile_waives_no_other_place:
        with_volatile("/took", replying(|nth| json!({ "took": nth, "n": nth }))) => "FAIL IDEMP-001";
    nondeterministic_waives_all: annotated(json!({ "nondeterministic": true }), |nth| json!([nth])) => "PASS";
    cacheable_waives_a_timestamp: annotated(json!({ "cacheable": true }), |_| json!([time(1)])) => "PASS";
    cacheable_waives_no_difference: annotated(json!({ "cacheable": true }), |nth| json!([nth])) => "FAIL IDEMP-001";
    no_consent: Recorded::writer().with(Entry::NotCalled(NotCalled::NoConsent("no".into()))) => "INDETERMINATE CALL-001";
    only_errors:
        Recorded::reader().replying(|_| result(&json!({ "content": [], "isError": true }))) => "INDETERMINATE CALL-002";
    only_errors_without_the_flag:
        Recorded::reader().replying(|_| reply("Error: no database")) => "INDETERMINATE CALL-002";
    a_server_that_dies: ending_in(Outcome::Died("it exited".into())) => "FAIL CALL-003";
}

fn ending_in(outcome: Outcome) -> Recorded {
    let last = Call::new(outcome, Duration::from_secs(1));
    Recorded::reader().quiet().call_for(Purpose::Measured, last).snapshot(Moment::AfterCall, Vec::new())
}

#[test]
fn a_difference_comes_with_its_place_and_both_values() {
    let result = judged("idempotency", replying(|nth| json!({ "page": { "hits": nth } })), None);
    let place = &result.evidence[0].place;
    assert_eq!(json!([place.pointer, place.before, place.after]), json!(["/page/hits", 1, 2]));
}

/// Against a budget of 100 ms for p50 and 1,000 ms for p95.
fn taking(millis: [u64; 6]) -> Recorded {
    let mut recorded = Recorded::reader()
        .replying(|nth| Call { duration: Duration::from_millis(millis[nth - 1]), ..reply("ok") });
    recorded.recording.case.budget = Budget { p50_ms: 100.0, p95_ms: 1000.0 };
    recorded
}

verdicts! { "latency":
    just_within_the_budget: taking([1000, 100, 100, 100, 1000, 1000]) => "PASS";
    one_slow_call: taking([1, 1, 1, 1001, 1, 1]) => "FAIL LAT-001";
    usually_slow: taking([101; 6]) => "WARN LAT-002";
    a_slow_first_call: taking([1001, 1, 1, 1, 1, 1]) => "WARN LAT-003";
    slow_only_on_new_input:
        taking([1; 6]).call_for(Purpose::Varied, Call { duration: Duration::from_secs(2), ..reply("ok") }) => "FAIL LAT-001 LAT-002";
    a_cancelled_call: ending_in(Outcome::TimedOut) => "FAIL LAT-001";
    a_question_for_a_person: Recorded::reader().replying(|_| Call { asked_person: true, ..reply("ok") }) => "FAIL LAT-004";
}

fn promising_a_total(total: &Value) -> Recorded {
    let schema = json!({ "type": "object", "properties": { "total": { "type": "integer" } } });
    Recorded::of(json!({ "outputSchema": schema }))
        .replying(|_| result(&json!({ "content": [], "structuredContent": { "total": total } })))
}

verdicts! { "determinism":
    a_fixed_float: replying(|_| json!({ "score": 0.75 })) => "PASS";
    a_counter_is_no_float: replying(|nth| json!({ "count": nth })) => "PASS";
    a_float_that_drifts: replying(|nth| json!({ "score": nth as f64 + 0.5 })) => "FAIL DET-001";
    a_field_that_comes_and_goes:
        replying(|nth| if nth == 3 { json!({ "a": 1, "b": 2 }) } else { json!({ "a": 1 }) }) => "WARN DET-002";
    a_longer_list_has_the_same_shape: replying(|nth| json!(vec![1; nth])) => "PASS";
    a_broken_output_schema: promising_a_total(&json!("many")) => "WARN DET-003";
    a_kept_output_schema: promising_a_total(&json!(3)) => "PASS";
}

fn described(description: &str, is_destructive: bool) -> Recorded {
    Recorded::of(json!({ "description": description, "annotations": { "destructiveHint": is_destructive } }))
}

verdicts! { "dsgvo":
    a_destructive_tool_says_nothing: described("Starts over.", true) => "FAIL DSGVO-001";
    another_tool_says_nothing: described("Finds a note.", false) => "WARN DSGVO-002";
    part_of_a_word_does_not_count: described("Shows what was restored.", false) => "WARN DSGVO-002";
    a_word_on_retention: described("Starts over. RETENTION is 30 days.", true) => "PASS";
    in_german: described("Personenbezogene Daten werden nicht gespeichert.", true) => "PASS";
    in_spanish: described("No guarda datos personales.", true) => "PASS";
    in_french: described("Ne garde pas de données personnelles.", true) => "PASS";
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn replies_pass_only_if_all_are_equal(counts in prop::array::uniform6(prop::bool::weighted(0.2))) {
        let passes = verdict("idempotency", replying(|nth| json!([counts[nth - 1]]))) == "PASS";
        prop_assert_eq!(passes, counts.iter().all(|count| *count == counts[0]));
    }

    #[test]
    fn latency_fails_just_when_a_timed_call_is_over_p95(millis in prop::array::uniform6(1..1200_u64)) {
        prop_assert_eq!(verdict("latency", taking(millis)).starts_with("FAIL"), millis[1..].iter().any(|taken| *taken > 1000));
    }
}
