//! Checks an expression, and rewrites it for MiniJinja.
//!
//! Each path becomes a variable. So it means what a plain path means, and only the part of a result
//! that it names is handed over. The operators that fuel does not bound get a guard.

use std::ops::Range;

use minijinja::machinery::Token;
use minijinja::machinery::ast::{BinOpKind, Call, CallArg, Expr, Filter};

use super::engine::{FACTOR_GUARD, FILTERS, MEMBER_GUARD, TESTS};
use super::names::{Names, Root, unknown};
use super::path::Path;
use super::syntax::{self, Lexeme, Mistake};
use super::{Reads, has_placeholder};

pub(super) struct Compiled<'a> {
    /// It calls the variable at index 2 `_2`.
    pub source: String,
    pub variables: Vec<Variable<'a>>,
}

pub(super) enum Variable<'a> {
    /// It may be missing if `is defined` or `default` follows.
    Path { path: Path<'a>, may_be_missing: bool },
    /// `failed("id")`, with the index of that step.
    Failed(usize),
    /// The function `count`.
    Count,
}

impl Compiled<'_> {
    pub fn reads(&self) -> Reads {
        let reads_game = |variable: &Variable<'_>| match variable {
            Variable::Path { path, .. } => path.root == Root::Game,
            Variable::Failed(_) => false,
            Variable::Count => true,
        };
        Reads { game: self.variables.iter().any(reads_game) }
    }
}

pub(super) fn compile<'a>(source: &str, names: &Names<'a>) -> Result<Compiled<'a>, Mistake> {
    let (lexemes, expression) = syntax::parse(source)?;
    let mut compiler = Compiler { names, lexemes: &lexemes, variables: vec![], edits: vec![] };
    compiler.visit(&expression, false)?;
    compiler.guard_left_operands();
    let Compiler { variables, mut edits, .. } = compiler;
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut source = source.to_owned();
    for (range, replacement) in edits.into_iter().rev() {
        source.replace_range(range, &replacement);
    }
    Ok(Compiled { source, variables })
}

struct Compiler<'a, 'c> {
    names: &'c Names<'a>,
    lexemes: &'c [Lexeme<'c>],
    variables: Vec<Variable<'a>>,
    edits: Vec<(Range<usize>, String)>,
}

type Checked = Result<(), Mistake>;

impl<'a, 'c> Compiler<'a, 'c> {
    fn visit(&mut self, expression: &Expr<'_>, may_be_missing: bool) -> Checked {
        let span = expression.span();
        let (start, end) = (span.start_offset as usize, span.end_offset as usize);
        match expression {
            Expr::Const(_) => Ok(()),
            Expr::Var(variable) => self.path(variable.id, start, may_be_missing),
            Expr::GetAttr(get) if matches!(get.expr, Expr::Const(_)) => {
                Err(Mistake::new(start, "A number or a string has no keys."))
            }
            Expr::GetAttr(get) if get.name == "length" => Err(Mistake::new(
                end - get.name.len(),
                "A length is `| length`. A key of that name is `[\"length\"]`.",
            )),
            Expr::GetAttr(get) => self.visit(&get.expr, may_be_missing),
            Expr::GetItem(get) => {
                self.visit(&get.expr, may_be_missing)?;
                self.visit(&get.subscript_expr, false)
            }
            Expr::Slice(slice) => {
                let bounds = [&slice.start, &slice.stop, &slice.step].into_iter().flatten();
                self.visit_all([&slice.expr].into_iter().chain(bounds))
            }
            Expr::UnaryOp(operation) => self.visit(&operation.expr, false),
            Expr::BinOp(operation) => {
                if matches!(operation.op, BinOpKind::Mul) {
                    self.guard(end, FACTOR_GUARD);
                }
                self.visit_all([&operation.left, &operation.right])
            }
            Expr::Compare(chain) => {
                self.visit_all([&chain.expr].into_iter().chain(chain.ops.iter().map(|op| &op.expr)))
            }
            Expr::IfExpr(choice) => match &choice.false_expr {
                Some(otherwise) => {
                    self.visit_all([&choice.true_expr, &choice.test_expr, otherwise])
                }
                None => Err(Mistake::new(end, "This `if` needs an `else`.")),
            },
            Expr::Filter(filter) => self.filter(filter, start),
            Expr::Test(test) => {
                known("test", test.name, &TESTS, start)?;
                self.visit(&test.expr, matches!(test.name, "defined" | "undefined"))?;
                self.arguments(&test.args, start)
            }
            Expr::Call(call) => self.call(call, start),
            Expr::List(list) => self.visit_all(&list.items),
            Expr::Tuple(tuple) => self.visit_all(&tuple.items),
            Expr::Map(map) => self.visit_all(map.keys.iter().chain(&map.values)),
        }
    }

    fn visit_all<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr<'e>>) -> Checked {
        all.into_iter().try_for_each(|expression| self.visit(expression, false))
    }

    /// Takes the name at `start`, and every key after it that is written out.
    fn path(&mut self, name: &str, start: usize, may_be_missing: bool) -> Checked {
        let mut rest = self.lexemes_from(start + name.len());
        let (mut keys, mut end) = (Vec::new(), start + name.len());
        while let Some((key, taken)) = written_key(rest) {
            keys.push(key);
            end = rest[taken - 1].end;
            rest = &rest[taken..];
        }
        // `steps["my-scan"]` names a step whose id is no identifier.
        let (name, root) = match self.names.root(name) {
            None if name == "steps" && !keys.is_empty() => {
                let id = keys.remove(0);
                let root = self.names.step(&id).map(Root::Step);
                (id, root)
            }
            root => (name.to_owned(), root),
        };
        let root = root.ok_or_else(|| Mistake::new(start, self.names.unknown_name(&name)))?;
        let path = Path { root, name, keys };
        self.names.check_keys(&path).map_err(|problem| Mistake::new(start, problem))?;
        self.bind(start..end, Variable::Path { path, may_be_missing });
        Ok(())
    }

    fn call(&mut self, call: &Call<'_>, start: usize) -> Checked {
        let Expr::Var(function) = &call.expr else {
            return Err(Mistake::new(start, "There are no methods. Use a filter: `name | lower`."));
        };
        let start = function.span().start_offset as usize;
        known("function", function.id, &["count", "failed"], start)?;
        let after_name = start + function.id.len();
        match (function.id, &call.args[..], self.lexemes_from(after_name)) {
            ("count", [CallArg::Pos(item)], _) => {
                if literal(item).is_some_and(has_placeholder) {
                    return Err(Mistake::new(start, "Names take no braces here: `count(item)`."));
                }
                self.bind(start..after_name, Variable::Count);
                self.visit(item, false)
            }
            ("failed", [CallArg::Pos(id)], [open, _, close, ..])
                if matches!((&open.token, &close.token), (Token::ParenOpen, Token::ParenClose))
                    && let Some(id) = literal(id) =>
            {
                let ids = || self.names.recent_ids().collect::<Vec<_>>();
                let step = self.names.step(id);
                let step =
                    step.ok_or_else(|| Mistake::new(start, unknown("earlier step", id, &ids())))?;
                self.bind(start..close.end, Variable::Failed(step));
                Ok(())
            }
            ("count", ..) => {
                Err(Mistake::new(start, "It takes one name or id: `count('Iron Ore')`."))
            }
            _ => Err(Mistake::new(start, "It takes a step's id in quotes: `failed('trip')`.")),
        }
    }

    fn filter(&mut self, filter: &Filter<'_>, start: usize) -> Checked {
        known("filter", filter.name, &FILTERS, start)?;
        // The leading arguments that name a key or a test must be written out, to be checked here.
        let (names, test_at) = match filter.name {
            "select" | "reject" => (1, Some(0)),
            "selectattr" | "rejectattr" => (2, Some(1)),
            "map" if !matches!(filter.args[..], [CallArg::Kwarg("attribute", _)]) => {
                return Err(Mistake::new(start, "It takes only a key: `map(attribute='name')`."));
            }
            _ => (0, None),
        };
        for (at, argument) in filter.args.iter().take(names).enumerate() {
            let name = if let CallArg::Pos(name) = argument { literal(name) } else { None };
            let name =
                name.ok_or_else(|| Mistake::new(start, "Write its key and test in quotes."))?;
            if test_at == Some(at) {
                known("test", name, &TESTS, start)?;
            }
        }
        if let Some(operand) = &filter.expr {
            self.visit(operand, matches!(filter.name, "default" | "d"))?;
        }
        self.arguments(&filter.args, start)
    }

    fn arguments(&mut self, arguments: &[CallArg<'_>], start: usize) -> Checked {
        arguments.iter().try_for_each(|argument| match argument {
            CallArg::Pos(value) => self.visit(value, false),
            CallArg::Kwarg(_, Expr::Const(_)) => Ok(()),
            _ => Err(Mistake::new(start, "Write each option out, as in `attribute='name'`.")),
        })
    }

    /// A filter binds tighter than any operator, so one before the sign takes the left operand.
    fn guard_left_operands(&mut self) {
        let lexemes = self.lexemes;
        for (at, lexeme) in lexemes.iter().enumerate() {
            match lexeme.token {
                Token::Mul => self.guard(lexeme.start, FACTOR_GUARD),
                Token::Ident("in") if is_word(&lexemes[..=at], "in") => {
                    let before = &lexemes[..at - usize::from(is_word(&lexemes[..at], "not"))];
                    // `is in` is a test, which guards itself.
                    if let Some(last) = before.last().filter(|_| !is_word(before, "is")) {
                        self.guard(last.end, MEMBER_GUARD);
                    }
                }
                _ => {}
            }
        }
    }

    fn guard(&mut self, at: usize, filter: &str) {
        self.edits.push((at..at, format!("|{filter} ")));
    }

    fn bind(&mut self, range: Range<usize>, variable: Variable<'a>) {
        self.edits.push((range, format!(" _{} ", self.variables.len())));
        self.variables.push(variable);
    }

    fn lexemes_from(&self, offset: usize) -> &'c [Lexeme<'c>] {
        &self.lexemes[self.lexemes.partition_point(|lexeme| lexeme.start < offset)..]
    }
}

/// Whether the last of these tokens is that word, and not a key of that name.
fn is_word(lexemes: &[Lexeme<'_>], word: &str) -> bool {
    let mut tokens = lexemes.iter().rev().map(|lexeme| &lexeme.token);
    matches!(tokens.next(), Some(Token::Ident(last)) if *last == word)
        && !matches!(tokens.next(), Some(Token::Dot))
}

/// The key that these tokens start with (`.name`, `.0`, `["a name"]`), and how many it takes.
fn written_key(lexemes: &[Lexeme<'_>]) -> Option<(String, usize)> {
    let token = |at: usize| lexemes.get(at).map(|lexeme| &lexeme.token);
    let key = match token(1)? {
        Token::Ident(name) if matches!(token(0)?, Token::Dot) => (*name).to_owned(),
        Token::Str(text) => (*text).to_owned(),
        Token::String(text) => text.to_string(),
        Token::Int(index) => index.to_string(),
        _ => return None,
    };
    match (token(0)?, token(2)) {
        (Token::Dot, _) => Some((key, 2)),
        (Token::BracketOpen, Some(Token::BracketClose)) => Some((key, 3)),
        _ => None,
    }
}

fn literal<'e>(expression: &'e Expr<'_>) -> Option<&'e str> {
    if let Expr::Const(constant) = expression { constant.value.as_str() } else { None }
}

fn known(kind: &str, name: &str, all: &[&str], at: usize) -> Checked {
    if all.contains(&name) { Ok(()) } else { Err(Mistake::new(at, unknown(kind, name, all))) }
}
