//! MiniJinja's lexer and parser, behind limits that keep their time and recursion small.

use minijinja::machinery::{self, Token, ast};
use xivmcp_messages::text;

pub(super) const MAX_CHARS: usize = 1000;
const MAX_TOKENS: usize = 200;
const MAX_NESTING: usize = 12;

/// What is wrong with an expression, and at which byte of it.
#[derive(Debug)]
pub(super) struct Mistake {
    pub at: usize,
    pub text: String,
}

impl Mistake {
    pub fn new(at: usize, text: impl Into<String>) -> Self {
        Self { at, text: text.into() }
    }
}

/// A token, and the bytes that it takes.
pub(super) struct Lexeme<'a> {
    pub token: Token<'a>,
    pub start: usize,
    pub end: usize,
}

pub(super) fn parse(source: &str) -> Result<(Vec<Lexeme<'_>>, ast::Expr<'_>), Mistake> {
    let lexemes = lex(source)?;
    match machinery::parse_expr(source) {
        Ok(expression) => Ok((lexemes, expression)),
        Err(error) => {
            // The error has no column. The token at fault ends the shortest text that fails alike.
            let fails_alike = |lexeme: &Lexeme<'_>| {
                machinery::parse_expr(&source[..lexeme.end])
                    .is_err_and(|other| other.detail() == error.detail())
            };
            let ends_early = error.detail().is_some_and(|detail| detail.contains("end of input"));
            let culprit = lexemes.get(lexemes.partition_point(|lexeme| !fails_alike(lexeme)));
            let at = culprit.filter(|_| !ends_early).map_or(source.trim_end().len(), |c| c.start);
            Err(syntax_error(at, &error))
        }
    }
}

fn lex(source: &str) -> Result<Vec<Lexeme<'_>>, Mistake> {
    let too_long = |at: usize| {
        let chars = text::grouped(MAX_CHARS as u64);
        let limits = format!("{chars} characters, {MAX_TOKENS} words and signs, and {MAX_NESTING}");
        Mistake::new(at, format!("An expression has at most {limits} levels of brackets."))
    };
    if let Some(within) = text::cut(source, MAX_CHARS) {
        return Err(too_long(within.len()));
    }
    let mut lexemes: Vec<Lexeme<'_>> = Vec::new();
    let mut nesting = 0_usize;
    for next in machinery::tokenize(source, true, Default::default()) {
        let (token, span) = next.map_err(|error| {
            let rest = &source[lexemes.last().map_or(0, |last| last.end)..];
            syntax_error(source.len() - rest.trim_start().len(), &error)
        })?;
        let (start, end) = (span.start_offset as usize, span.end_offset as usize);
        match token {
            // The lexer must not be asked for more after this one.
            Token::VariableEnd => return Err(Mistake::new(start, "These braces close nothing.")),
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => nesting += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => {
                nesting = nesting.saturating_sub(1);
            }
            _ => {}
        }
        if nesting > MAX_NESTING || lexemes.len() == MAX_TOKENS {
            return Err(too_long(start));
        }
        lexemes.push(Lexeme { token, start, end });
    }
    Ok(lexemes)
}

fn syntax_error(at: usize, error: &minijinja::Error) -> Mistake {
    Mistake::new(at, format!("Syntax error: {}.", error.detail().unwrap_or("a bad escape")))
}
