//! What holds for any history, any damage and any words.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use xivmcp_messages::text::is_unsafe;

use super::*;

#[derive(Debug, Clone)]
enum Event {
    Refusals(usize),
    Intent,
    EndOldestCall,
}

fn runs() -> impl Strategy<Value = Vec<(Vec<Event>, bool)>> {
    let event = prop_oneof![
        (1..15usize).prop_map(Event::Refusals),
        Just(Event::Intent),
        Just(Event::EndOldestCall)
    ];
    prop::collection::vec((prop::collection::vec(event, 0..10), any::<bool>()), 1..5)
}

fn values() -> impl Strategy<Value = Value> {
    let words = "(?s).{0,30}";
    let leaf = prop_oneof![any::<i64>().prop_map(Value::from), words.prop_map(Value::from)];
    leaf.prop_recursive(5, 400, 12, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..12).prop_map(Value::from),
            prop::collection::vec((words, inner), 0..12).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(12), ..ProptestConfig::default() })]

    #[test]
    fn every_intent_ends_exactly_once_and_the_chain_holds(runs in runs()) {
        let folder = Folder::within(SizeLimits { kept_bytes: u64::MAX, ..SMALL });
        let mut intents = BTreeSet::new();
        for (events, is_torn) in runs {
            let (mut entries, mut open) = (Vec::new(), Vec::new());
            for event in events {
                match event {
                    Event::Refusals(count) => entries.extend(refusals(count)),
                    Event::Intent => {
                        let call = format!("acting-{}", intents.len());
                        entries.push(intent(&call));
                        open.insert(0, call.clone());
                        intents.insert(call);
                    }
                    Event::EndOldestCall => entries.extend(open.pop().map(|call| ended(&call, "ok"))),
                }
            }
            folder.write(entries);
            if is_torn {
                let bytes = [fs::read(folder.live()).unwrap(), br#"{"v":1,"seq":7,"ti"#.to_vec()];
                fs::write(folder.live(), bytes.concat()).unwrap();
            }
        }
        folder.restart();
        let mut ends = folder.calls(AuditKind::Call);
        ends.retain(|call| call.starts_with("acting"));
        ends.sort();
        prop_assert_eq!(ends, Vec::from_iter(intents));
        prop_assert!(folder.assert_intact().set_aside.is_empty());
    }

    #[test]
    fn any_changed_byte_is_found_and_the_file_is_then_kept_whole(at: Index, change in 1..=255u8) {
        let folder = Folder::new();
        folder.write(refusals(4));
        let mut bytes = fs::read(folder.live()).unwrap();
        // No later line vouches for the last.
        let vouched_for = bytes.trim_ascii_end().iter().rposition(|byte| *byte == b'\n').unwrap();
        let at = at.index(vouched_for);
        let line = 1 + bytes[..at].iter().filter(|byte| **byte == b'\n').count() as u64;
        bytes[at] ^= change;
        fs::write(folder.live(), &bytes).unwrap();
        prop_assert_eq!(verify(folder.path()).unwrap().broken.unwrap().line, line);

        folder.restart();
        let aside = folder.assert_intact().set_aside.remove(0);
        prop_assert_eq!(fs::read(folder.path().join(aside)).unwrap(), bytes);
    }

    #[test]
    fn a_file_cut_anywhere_keeps_its_whole_lines(at: Index) {
        let folder = Folder::new();
        folder.write(refusals(4));
        let bytes = fs::read(folder.live()).unwrap();
        let left = &bytes[..at.index(bytes.len())];
        fs::write(folder.live(), left).unwrap();
        folder.restart();
        let whole_lines = left.iter().filter(|byte| **byte == b'\n').count();
        prop_assert_eq!(folder.calls(AuditKind::Call).len(), whole_lines);
        folder.assert_intact();
    }

    #[test]
    fn any_words_become_one_small_safe_line(args in values(), words in "(?s).{0,200}") {
        let folder = Folder::new();
        let (tool, detail) = (Some(words.clone()), Some(words.clone()));
        folder.write([AuditEntry { args: Some(args), tool, detail, ..ended(&words, "ok") }]);
        let text = fs::read_to_string(folder.live()).unwrap();
        let line = text.strip_suffix('\n').unwrap();
        let unescaped = line.replace("\\\\", "").replace("\\\"", "");
        prop_assert!(line.len() < 6000 && !unescaped.contains(|c| is_unsafe(c) || c == '\\'), "{line}");
        prop_assert!(super::super::parse(line.as_bytes()).is_ok());
    }
}
