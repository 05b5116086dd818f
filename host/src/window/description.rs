//! Lays a tool's description out as paragraphs, bullets and preconditions.

use xivmcp_messages::text;
use xivmcp_messages::ui::Block;

const PRECONDITIONS: [&str; 3] = ["Requires", "Needs", "Only available"];
/// Abbreviations whose full stop does not end a sentence.
const ABBREVIATIONS: [&str; 5] = ["e.g.", "i.e.", "vs.", "lv.", "approx."];

/// Every visible character of the description, in order, but for the dashes of its bullets.
pub fn lay_out(description: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    for passage in passages(&text::plain(description)) {
        let prose = if passage.bullet { Block::Bullet } else { Block::Paragraph };
        let mut gathered = String::new();
        for sentence in sentences(&passage.text) {
            if is_precondition(sentence) {
                blocks.extend(trimmed(&std::mem::take(&mut gathered)).map(prose));
                blocks.extend(trimmed(sentence).map(Block::Precondition));
            } else {
                gathered.push_str(sentence);
            }
        }
        blocks.extend(trimmed(&gathered).map(prose));
    }
    blocks
}

/// Lines that belong together: a paragraph or a bullet.
struct Passage {
    bullet: bool,
    text: String,
}

fn passages(description: &str) -> Vec<Passage> {
    let mut passages: Vec<Passage> = Vec::new();
    let mut after_blank = true;
    for line in description.lines() {
        let words = line.trim();
        let indented = line.starts_with(' ');
        match (words.strip_prefix('-'), passages.last_mut()) {
            _ if words.is_empty() => {}
            (Some(item), _) => {
                passages.push(Passage { bullet: true, text: item.trim_start().into() })
            }
            (None, Some(passage))
                if !after_blank && (indented || !passage.bullet) && !is_precondition(words) =>
            {
                passage.text.extend([" ", words]);
            }
            (None, _) => passages.push(Passage { bullet: false, text: words.into() }),
        }
        after_blank = words.is_empty();
    }
    passages
}

/// Splits text into sentences, dropping nothing.
fn sentences(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let ends = text.char_indices().map(|(at, c)| (at + c.len_utf8(), c));
        let mut ends = ends.filter(|&(end, c)| match c {
            '。' | '！' | '？' => true,
            '.' | '!' | '?' => text[end..].starts_with(' ') && !ends_in_abbreviation(&text[..end]),
            _ => false,
        });
        let end = ends.next().map_or(text.len(), |(end, _)| end);
        let (sentence, rest) = text.split_at(end);
        text = rest;
        (!sentence.is_empty()).then_some(sentence)
    })
}

fn ends_in_abbreviation(text: &str) -> bool {
    let word = text.rsplit([' ', '(']).next().unwrap_or(text);
    ABBREVIATIONS.iter().any(|abbreviation| word.eq_ignore_ascii_case(abbreviation))
}

fn is_precondition(sentence: &str) -> bool {
    let mut rests =
        PRECONDITIONS.iter().filter_map(|word| sentence.trim_start().strip_prefix(word));
    rests.any(|rest| !rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
}

fn trimmed(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn words(block: &Block) -> &str {
        let (Block::Paragraph(text) | Block::Bullet(text) | Block::Precondition(text)) = block;
        text
    }

    #[track_caller]
    fn check(description: &str, expected: &[&str]) {
        let marked = lay_out(description).into_iter().map(|block| match block {
            Block::Paragraph(text) => text,
            Block::Bullet(text) => format!("• {text}"),
            Block::Precondition(text) => format!("! {text}"),
        });
        assert_eq!(marked.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn paragraphs_split_at_blank_lines_only() {
        check("One.\nStill one.\n\nTwo.\r\n \r\nThree.", &["One. Still one.", "Two.", "Three."]);
        check(" \n\n", &[]);
    }

    #[test]
    fn a_leading_dash_makes_a_bullet_and_an_indented_line_continues_it() {
        check(
            "Ores:\n- iron\n  and tin\n -gold\nNo - more.",
            &["Ores:", "• iron and tin", "• gold", "No - more."],
        );
    }

    #[test]
    fn each_precondition_gets_a_line_of_its_own() {
        check(
            "Mines. Requires v1.2 (e.g. a pick). Needs room! Then it ends.",
            &["Mines.", "! Requires v1.2 (e.g. a pick).", "! Needs room!", "Then it ends."],
        );
        check("Mines\nOnly available by day", &["Mines", "! Only available by day"]);
        check("- Needs a bell. Sells.", &["! Needs a bell.", "• Sells."]);
        check("掘る。Requires 鶴嘴。終わり。", &["掘る。", "! Requires 鶴嘴。", "終わり。"]);
    }

    #[test]
    fn a_precondition_must_open_its_sentence_as_a_whole_word() {
        check(
            "It Requires nothing. Needsworth sells it.",
            &["It Requires nothing. Needsworth sells it."],
        );
    }

    fn descriptions() -> impl Strategy<Value = String> {
        let piece = prop_oneof![
            "Requires|Needs|Only available|e\\.g\\.|\\. |。|\n|\n\n|\n- |-| |\r|\t|\u{202e}",
            "(?s).{0,8}",
        ];
        prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), ..Default::default() })]

        #[test]
        fn nothing_visible_is_lost_added_or_reordered(description in descriptions()) {
            let visible = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '-', "");
            let laid_out: String = lay_out(&description).iter().map(words).collect();
            prop_assert_eq!(visible(&laid_out), visible(&text::plain(&description)));
        }

        #[test]
        fn each_block_is_one_safe_line_of_the_right_kind(description in descriptions()) {
            for block in lay_out(&description) {
                let text = words(&block);
                prop_assert!(!text.is_empty() && !text.contains(text::is_unsafe));
                prop_assert_eq!(is_precondition(text), matches!(block, Block::Precondition(_)));
            }
        }
    }
}
