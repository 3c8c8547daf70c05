//! Follows the engine, `$`, through one module's syntax. Any use of it but `$.ns.method`, or handing
//! it to a named function, is something that a scan cannot vouch for.

use std::collections::{BTreeSet, HashMap};

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::badges::{EVENT, UNKNOWN, earned_by, earned_by_hooking};

/// A function's name, and which of its parameters gets the engine.
pub type Receivers = BTreeSet<(String, usize)>;

#[derive(Default)]
pub struct Module {
    /// Each badge with what earns it, at a byte offset.
    pub uses: Vec<(&'static str, String, u32)>,
    pub imports: Vec<(String, u32)>,
    pub functions: Vec<String>,
    /// Each function that the engine is handed to, with the offset of the call.
    pub handed_to: Vec<((String, usize), u32)>,
}

pub fn scan(program: &Program, receivers: &Receivers) -> Module {
    let mut visitor = Visitor {
        module: Module::default(),
        receivers,
        engines: vec![("$".into(), true)],
        exported_as: HashMap::new(),
        next_function: Role::Plain,
    };
    visitor.visit_program(program);
    visitor.module
}

/// What is known of the function whose parameters come next.
enum Role {
    Plain,
    Hook,
    Named(String),
}

struct Visitor<'r> {
    module: Module,
    receivers: &'r Receivers,
    /// The parameters in scope, innermost last, and whether each is the engine.
    engines: Vec<(String, bool)>,
    /// What an imported function is called in its own module.
    exported_as: HashMap<String, String>,
    next_function: Role,
}

impl Visitor<'_> {
    fn is_engine(&self, name: &str) -> bool {
        self.engines.iter().rfind(|(other, _)| other == name).is_some_and(|(_, is_engine)| *is_engine)
    }

    fn names_engine(&self, expression: &Expression) -> bool {
        matches!(expression.get_inner_expression(), Expression::Identifier(name) if self.is_engine(&name.name))
    }

    /// Which of a function's parameters get the engine.
    fn positions_in(&self, function: &str) -> impl Iterator<Item = usize> {
        self.receivers.iter().filter(move |(name, _)| name == function).map(|(_, position)| *position)
    }

    fn unknown(&mut self, what: &str, span: Span) {
        self.module.uses.push((UNKNOWN, what.into(), span.start));
    }

    fn hand_over(&mut self, function: &str, position: usize, span: Span) {
        let name = self.exported_as.get(function).map_or(function, String::as_str);
        self.module.handed_to.push(((name.into(), position), span.start));
    }

    fn import(&mut self, source: &StringLiteral) {
        self.module.imports.push((source.value.to_string(), source.span.start));
    }

    fn within<'a>(&mut self, parameters: &FormalParameters<'a>, body: impl FnOnce(&mut Self)) {
        let role = std::mem::replace(&mut self.next_function, Role::Plain);
        let outer = self.engines.len();
        for (position, parameter) in parameters.items.iter().enumerate() {
            let gets_engine = match &role {
                Role::Plain => false,
                Role::Hook => position == 0,
                Role::Named(name) => self.receivers.contains(&(name.clone(), position)),
            };
            match parameter.pattern.get_identifier_name() {
                Some(name) => self.engines.push((name.to_string(), gets_engine || name == "$")),
                None if gets_engine => self.unknown("`$` is taken apart", parameter.span),
                None => {}
            }
        }
        let is_past_the_names = |position: usize| position >= parameters.items.len();
        let rest_gets_engine = match &role {
            Role::Plain => false,
            Role::Hook => is_past_the_names(0),
            Role::Named(name) => self.positions_in(name).any(is_past_the_names),
        };
        if parameters.rest.is_some() && rest_gets_engine {
            self.unknown("`$` goes into a list", parameters.span);
        }
        body(self);
        self.engines.truncate(outer);
    }
}

impl<'a> Visit<'a> for Visitor<'_> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        if import.import_kind.is_value() {
            self.import(&import.source);
        }
        for specifier in import.specifiers.iter().flatten() {
            if let ImportDeclarationSpecifier::ImportSpecifier(named) = specifier {
                self.exported_as.insert(named.local.name.to_string(), named.imported.name().to_string());
            }
        }
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        self.import(&export.source);
        for specifier in &export.specifiers {
            self.visit_export_specifier(specifier);
        }
    }

    /// What is handed to an export goes on to the function behind it.
    fn visit_export_specifier(&mut self, export: &ExportSpecifier<'a>) {
        let (inner, outer) = (export.local.name(), export.exported.name());
        if inner != outer {
            self.module.functions.push(outer.to_string());
            for position in Vec::from_iter(self.positions_in(&outer)) {
                self.hand_over(&inner, position, export.span);
            }
        }
        walk::walk_export_specifier(self, export);
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        self.import(&export.source);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.unknown("`import()`", import.span);
    }

    /// `typeof $` in a type uses nothing.
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        if let Some(name) = declarator.id.get_identifier_name()
            && let Some(init) = &declarator.init
            && init.get_inner_expression().is_function()
        {
            self.module.functions.push(name.to_string());
            self.next_function = Role::Named(name.to_string());
        }
        walk::walk_variable_declarator(self, declarator);
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: oxc_syntax::scope::ScopeFlags) {
        if function.is_declaration()
            && let Some(name) = &function.id
        {
            self.module.functions.push(name.name.to_string());
            self.next_function = Role::Named(name.name.to_string());
        }
        self.within(&function.params, |visitor| walk::walk_function(visitor, function, flags));
    }

    fn visit_arrow_function_expression(&mut self, function: &ArrowFunctionExpression<'a>) {
        self.within(&function.params, |visitor| walk::walk_arrow_function_expression(visitor, function));
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.visit_expression(&call.callee);
        let callee = match call.callee.get_inner_expression() {
            Expression::Identifier(name) => Some(name.name.as_str()),
            _ => None,
        };
        let event = hooked_event(call);
        if let Some(event) = event {
            self.module.uses.push((EVENT, event.into(), call.span.start));
            self.module.uses.extend(
                earned_by_hooking(event).map(|badge| (badge, format!("a `{event}` hook"), call.span.start)),
            );
            // With no matcher it can answer for any tool, before the permission check.
            if event == "tool.call" && call.arguments.len() == 2 {
                self.module.uses.push((
                    "answers-permissions",
                    "a `tool.call` hook on every tool".into(),
                    call.span.start,
                ));
            }
        } else if callee == Some("on") && call.arguments.len() > 1 {
            self.unknown("the event is no literal", call.span);
        }
        if event == Some("tool.list") {
            self.module.uses.push(("adds-tools", "a `tool.list` hook".into(), call.span.start));
        }
        let is_handler = call.callee.as_member_expression().is_some_and(|member| {
            member.static_property_name() == Some("catch") && matches!(member.object(), Expression::CallExpression(hooking) if hooked_event(hooking).is_some())
        });
        for (position, argument) in call.arguments.iter().enumerate() {
            let is_hook = (event.is_some() || is_handler) && position + 1 == call.arguments.len();
            match (argument.as_expression().map(Expression::get_inner_expression), callee) {
                (Some(expression), Some(callee)) if self.names_engine(expression) => {
                    self.hand_over(callee, position, expression.span())
                }
                (Some(Expression::Identifier(hook)), _) if is_hook => {
                    self.hand_over(&hook.name, 0, hook.span)
                }
                (expression, _) => {
                    if is_hook && expression.is_some_and(Expression::is_function) {
                        self.next_function = Role::Hook;
                    } else if is_hook && (is_handler || callee == Some("on")) {
                        self.unknown("the hook is neither a function nor the name of one", argument.span());
                    }
                    self.visit_argument(argument);
                }
            }
        }
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        let Some(MemberExpression::StaticMemberExpression(namespace)) =
            member.object.get_inner_expression().as_member_expression()
        else {
            return walk::walk_static_member_expression(self, member);
        };
        let (space, method) = (namespace.property.name.as_str(), member.property.name.as_str());
        let what = format!("$.{space}.{method}");
        match earned_by(space, method) {
            None if self.names_engine(&namespace.object) => {
                self.unknown(&format!("{what} is not known to this scan"), member.span)
            }
            // Whatever it is called here, this is how the engine is used.
            Some(badges)
                if self.names_engine(&namespace.object)
                    || (namespace.object.is_identifier_reference() && !badges.is_empty()) =>
            {
                self.module
                    .uses
                    .extend(badges.into_iter().map(|badge| (badge, what.clone(), member.span.start)));
            }
            _ => walk::walk_static_member_expression(self, member),
        }
    }

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        if self.is_engine(&name.name) {
            self.unknown("`$` is used in a way that a scan cannot follow", name.span);
        } else if ["eval", "require", "arguments"].contains(&name.name.as_str()) {
            self.unknown(&format!("`{}`", name.name), name.span);
        }
    }
}

/// The event, if the call is `on(event, ..., hook)`. `on` may go by any name, but the client
/// insists on a literal event.
fn hooked_event<'a>(call: &'a CallExpression) -> Option<&'a str> {
    let (event, hook) = match call.arguments.as_slice() {
        [Argument::StringLiteral(event), .., hook] => (event.value.as_str(), hook),
        [Argument::TemplateLiteral(event), .., hook] => (event.single_quasi()?.as_str(), hook),
        _ => return None,
    };
    let is_event = event.contains(['.', '*'])
        && event.chars().all(|character| character.is_ascii_alphabetic() || ".*!".contains(character));
    let is_inline = hook.as_expression().is_some_and(|hook| hook.get_inner_expression().is_function());
    (call.callee.is_specific_id("on")
        || (is_event && call.callee.is_identifier_reference() && (is_inline || names_a_namespace(event))))
    .then_some(event)
}

fn names_a_namespace(event: &str) -> bool {
    ["*", "tool.", "session.", "command.", "agent.", "prompt.", "turn.", "ui.", "classic.", "!"]
        .iter()
        .any(|start| event.starts_with(start))
}
