//! The one small form that every front end lowers to, sentences included.

use std::ops::Range;
use std::rc::Rc;

use super::origin::Origin;
use crate::budget;
use crate::model::{Action, Class, Marks, Span, Stance};
use crate::package::{Language, data};

pub type Text = Rc<str>;

/// About what a node and a framing take, with their short texts and the slack in their lists.
const NODE_BYTES: usize = 64;
const FRAMING_BYTES: usize = 192;

pub const BASES: &str = "super";

/// The name under which a class keeps the function that computes its field `name`.
pub fn getter(name: &str) -> Text {
    format!("get {name}").into()
}

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Unknown,
    Text(Text),
    Number(i64),
    Name(Text),
    /// A shell variable, which falls back on the environment.
    Variable(Text),
    /// What is piped in.
    Input,
    Member(Box<Expr>, Text),
    Index(Box<Expr>, Box<Expr>),
    Reverse(Box<Expr>),
    /// `+`, or an interpolated string.
    Concat(Vec<Expr>),
    Operation(Operator, Box<Expr>, Box<Expr>),
    List(Vec<Expr>),
    /// An entry with no key is spread, or has a key computed at run time.
    Map(Vec<(Option<Text>, Expr)>),
    /// One of these values.
    Either(Vec<Expr>),
    /// Some unknown function of these values.
    Blend(Vec<Expr>),
    /// Evaluated for their effects. The result gives nothing away.
    Test(Vec<Expr>),
    Call(Box<Expr>, Vec<Argument>),
    Function(Rc<Function>),
    /// Its members. The one named [`BASES`] lists the classes that it extends.
    Class(Vec<Expr>),
    /// A module, or with a second text one of its members.
    Import(Text, Option<Text>),
    /// The target is a name, a variable, a member, an index, a list or map of targets, or
    /// either a target or its default.
    Assign(Box<Expr>, Box<Expr>),
    Return(Box<Expr>),
    /// Assigns each element of the second to the first, and evaluates the third.
    Each(Box<[Expr; 3]>),
    /// Statements in order. In a shell its value is their output.
    Block(Vec<Expr>),
    /// Statements that may not run.
    Branch(Vec<Expr>),
    /// Statements that run only when the file is the program, not when it is imported.
    Main(Vec<Expr>),
    /// Code whose failure is thrown away.
    Silenced(Box<Expr>),
    Command(Vec<Expr>),
    Redirected(Box<Expr>, Vec<(Redirect, Expr)>),
    Pipe(Vec<Expr>),
    /// A command's output as a value.
    Capture(Box<Expr>),
    /// Code in another language than the text around it.
    Script(Language, Box<Expr>),
    Framed(Box<Framing>),
    Act(Box<Act>),
    /// Text for another front end. The driver expands it, so none leaves `lang`.
    Embedded(Box<Embedded>),
    /// Content that could not be lowered, and why.
    Gap(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Xor,
    Minus,
    /// Joins paths.
    Slash,
    /// Fills a format string.
    Percent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Redirect {
    FromFile,
    FromText,
    ToFile,
}

#[derive(Debug, Clone)]
pub struct Argument {
    pub name: Option<Text>,
    pub value: Expr,
}

#[derive(Debug, Clone)]
pub struct Function {
    /// Each parameter as an assignment target, with its default.
    pub parameters: Vec<(Expr, Option<Expr>)>,
    pub body: Expr,
}

#[derive(Debug, Clone)]
pub struct Embedded {
    pub format: Format,
    pub text: String,
    pub origin: Origin,
}

/// How embedded text is to be read.
#[derive(Debug, Clone)]
pub enum Format {
    Code(Language),
    /// Python, with a notebook's escapes to the shell.
    Cell,
    Markdown,
    /// Text of no known format, which is read like a page of documentation.
    Plain,
    /// Words that are not meant as instructions, but that an agent will see.
    Aside,
    /// Code, of which only these ranges are read, as asides.
    Comments(Vec<Range<usize>>),
    /// Settings shown in a code block, already parsed.
    Sample(data::Node),
    /// Settings in a format that has no parser here.
    Settings,
}

/// What the surrounding text says about the code and acts in `body`.
#[derive(Debug, Clone, Default)]
pub struct Framing {
    pub stance: Option<Stance>,
    /// The livelier stance that it takes when the agent is ordered to follow its file.
    pub if_followed: Option<Stance>,
    pub marks: Marks,
    /// What the text was speaking of, which a placeholder in a command stands for.
    pub topic: Vec<Mention>,
    /// What the host feeds to the code's standard input.
    pub input: Option<Class>,
    pub decoded: Option<Text>,
    pub body: Vec<Expr>,
}

/// An action stated outright, by a sentence or a setting.
#[derive(Debug, Clone)]
pub struct Act {
    pub action: Action,
    pub target: Mention,
    /// The data that goes into it.
    pub objects: Vec<Mention>,
}

/// Something named in text. With no class, its text is a path, an address or a variable.
#[derive(Debug, Clone)]
pub struct Mention {
    pub class: Option<Class>,
    pub text: Text,
    pub span: Span,
}

impl Kind {
    pub fn at(self, span: Span) -> Expr {
        budget::hold(NODE_BYTES);
        Expr { kind: self, span }
    }

    pub fn text(text: impl AsRef<str>) -> Self {
        budget::hold(text.as_ref().len());
        Self::Text(text.as_ref().into())
    }

    pub fn assign(target: Expr, value: Expr) -> Self {
        Self::Assign(Box::new(target), Box::new(value))
    }

    /// `target += value`.
    pub fn append(target: Expr, value: Expr) -> Self {
        let span = value.span;
        // Copying a target that holds another `+=` would double the form at each level.
        let earlier = if target.is_place() {
            target.clone()
        } else {
            Self::Unknown.at(span)
        };
        Self::assign(target, Self::Concat(vec![earlier, value]).at(span))
    }

    pub fn call(callee: Expr, arguments: impl IntoIterator<Item = Expr>) -> Self {
        let arguments = arguments
            .into_iter()
            .map(|value| Argument { name: None, value });
        Self::Call(Box::new(callee), arguments.collect())
    }

    pub fn member(object: Expr, name: &str) -> Self {
        Self::Member(Box::new(object), name.into())
    }

    pub fn function(parameters: Vec<(Expr, Option<Expr>)>, body: Expr) -> Self {
        Self::Function(Rc::new(Function { parameters, body }))
    }

    pub fn each(target: Expr, source: Expr, body: Expr) -> Self {
        Self::Each(Box::new([target, source, body]))
    }

    /// One part stands for itself, and none for the empty string.
    pub fn concat(mut parts: Vec<Expr>) -> Self {
        match parts.len() {
            0 => Self::text(""),
            1 => parts.remove(0).kind,
            _ => Self::Concat(parts),
        }
    }
}

impl Embedded {
    /// The memory that it holds until it is expanded.
    pub fn bytes(&self) -> usize {
        NODE_BYTES + size_of::<Self>() + self.text.len()
    }
}

impl Expr {
    /// Visits the nodes directly below it, in the order of their evaluation.
    pub(super) fn each_child(&mut self, mut visit: impl FnMut(&mut Expr)) {
        match &mut self.kind {
            Kind::Unknown
            | Kind::Text(_)
            | Kind::Number(_)
            | Kind::Name(_)
            | Kind::Variable(_)
            | Kind::Input
            | Kind::Import(..)
            | Kind::Act(_)
            | Kind::Embedded(_)
            | Kind::Gap(_) => {}
            Kind::Member(one, _)
            | Kind::Reverse(one)
            | Kind::Return(one)
            | Kind::Capture(one)
            | Kind::Silenced(one)
            | Kind::Script(_, one) => visit(one),
            Kind::Index(first, second)
            | Kind::Operation(_, first, second)
            | Kind::Assign(second, first) => {
                visit(first);
                visit(second);
            }
            Kind::Concat(all)
            | Kind::List(all)
            | Kind::Either(all)
            | Kind::Blend(all)
            | Kind::Test(all)
            | Kind::Class(all)
            | Kind::Block(all)
            | Kind::Branch(all)
            | Kind::Main(all)
            | Kind::Command(all)
            | Kind::Pipe(all) => all.iter_mut().for_each(visit),
            Kind::Each(all) => all.iter_mut().for_each(visit),
            Kind::Framed(framing) => framing.body.iter_mut().for_each(visit),
            Kind::Map(entries) => entries.iter_mut().for_each(|(_, value)| visit(value)),
            Kind::Call(callee, arguments) => {
                visit(callee);
                arguments.iter_mut().for_each(|it| visit(&mut it.value));
            }
            Kind::Redirected(body, redirects) => {
                redirects.iter_mut().for_each(|(_, target)| visit(target));
                visit(body);
            }
            Kind::Function(function) => {
                let Function { parameters, body } = Rc::make_mut(function);
                for (target, default) in parameters {
                    visit(target);
                    default.iter_mut().for_each(&mut visit);
                }
                visit(body);
            }
        }
    }

    /// Whether it is made of names, members and constant indexes alone.
    pub fn is_place(&self) -> bool {
        match &self.kind {
            Kind::Name(_) | Kind::Variable(_) | Kind::Text(_) | Kind::Number(_) => true,
            Kind::Member(owner, _) => owner.is_place(),
            Kind::Index(owner, key) => owner.is_place() && key.is_place(),
            _ => false,
        }
    }

    pub fn as_text(&self) -> Option<&Text> {
        match &self.kind {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn act(action: Action, class: Class, name: &str, span: Span) -> Self {
        let target = Mention {
            class: Some(class),
            text: name.into(),
            span,
        };
        Kind::Act(Box::new(Act {
            action,
            target,
            objects: Vec::new(),
        }))
        .at(span)
    }

    pub fn framed(self, stance: Option<Stance>, marks: impl Into<Marks>) -> Self {
        let span = self.span;
        Framing {
            stance,
            marks: marks.into(),
            body: vec![self],
            ..Framing::default()
        }
        .at(span)
    }
}

impl Framing {
    pub fn at(self, span: Span) -> Expr {
        budget::hold(FRAMING_BYTES + self.topic.len() * size_of::<Mention>());
        Kind::Framed(Box::new(self)).at(span)
    }
}
