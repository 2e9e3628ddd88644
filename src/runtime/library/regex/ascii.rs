//! Rewrites a pattern so that `\w`, `\d`, `\s`, `\b` and `(?i)` know only ASCII, and need no Unicode tables.
//! The parser's own switch for that would also make `.` and `[^a]` match single bytes.

use regex_syntax::ast::{
    Ast, ClassAscii, ClassAsciiKind, ClassBracketed, ClassPerlKind, ClassSet, ClassSetItem, ClassSetRange,
    ClassSetUnion, Flag, Flags, FlagsItem, FlagsItemKind, Group, GroupKind, Literal, LiteralKind,
};

use crate::runtime::failure::{Outcome, fail};

/// `ignores_case` is the state of `(?i)`, which lasts to the end of the group that sets it.
pub(super) fn confine(ast: &mut Ast, ignores_case: &mut bool) -> Outcome<()> {
    match ast {
        Ast::Empty(_) | Ast::Dot(_) => {}
        Ast::Flags(set) => take_flags(&mut set.flags, ignores_case),
        Ast::Group(group) => {
            let mut inside = *ignores_case;
            if let GroupKind::NonCapturing(flags) = &mut group.kind {
                take_flags(flags, &mut inside);
            }
            confine(&mut group.ast, &mut inside)?;
        }
        Ast::Repetition(repetition) => confine(&mut repetition.ast, ignores_case)?,
        Ast::Concat(concat) => concat.asts.iter_mut().try_for_each(|part| confine(part, ignores_case))?,
        Ast::Alternation(choice) => choice.asts.iter_mut().try_for_each(|part| confine(part, ignores_case))?,
        Ast::Assertion(_) => *ast = without_unicode(ast.clone()),
        Ast::Literal(_) if !*ignores_case => {}
        Ast::Literal(literal) => *ast = class_of(ClassSetItem::Literal(Literal::clone(literal)), true)?,
        Ast::ClassPerl(class) => *ast = class_of(ClassSetItem::Perl(*class.clone()), false)?,
        Ast::ClassUnicode(class) => *ast = class_of(ClassSetItem::Unicode(*class.clone()), false)?,
        Ast::ClassBracketed(class) => confine_set(&mut class.kind, *ignores_case)?,
    }
    Ok(())
}

fn take_flags(flags: &mut Flags, ignores_case: &mut bool) {
    *ignores_case = flags.flag_state(Flag::CaseInsensitive).unwrap_or(*ignores_case);
    flags.items.retain(|item| !matches!(item.kind, FlagsItemKind::Flag(Flag::CaseInsensitive | Flag::Unicode)));
}

/// `(?-u:…)`.
fn without_unicode(ast: Ast) -> Ast {
    let span = *ast.span();
    let items = [FlagsItemKind::Negation, FlagsItemKind::Flag(Flag::Unicode)].map(|kind| FlagsItem { span, kind });
    Ast::group(Group { span, kind: GroupKind::NonCapturing(Flags { span, items: items.into() }), ast: Box::new(ast) })
}

fn class_of(mut item: ClassSetItem, ignores_case: bool) -> Outcome<Ast> {
    confine_item(&mut item, ignores_case)?;
    Ok(Ast::class_bracketed(ClassBracketed { span: *item.span(), negated: false, kind: ClassSet::Item(item) }))
}

fn confine_set(set: &mut ClassSet, ignores_case: bool) -> Outcome<()> {
    match set {
        ClassSet::Item(item) => confine_item(item, ignores_case),
        ClassSet::BinaryOp(operation) => {
            confine_set(&mut operation.lhs, ignores_case)?;
            confine_set(&mut operation.rhs, ignores_case)
        }
    }
}

fn confine_item(item: &mut ClassSetItem, ignores_case: bool) -> Outcome<()> {
    match item {
        ClassSetItem::Unicode(_) => fail!("Unicode character classes are not supported"),
        ClassSetItem::Perl(class) => {
            let kind = match class.kind {
                ClassPerlKind::Digit => ClassAsciiKind::Digit,
                ClassPerlKind::Space => ClassAsciiKind::Space,
                ClassPerlKind::Word => ClassAsciiKind::Word,
            };
            *item = ClassSetItem::Ascii(ClassAscii { span: class.span, kind, negated: class.negated });
        }
        ClassSetItem::Bracketed(class) => confine_set(&mut class.kind, ignores_case)?,
        ClassSetItem::Union(union) => union.items.iter_mut().try_for_each(|item| confine_item(item, ignores_case))?,
        _ if !ignores_case => {}
        &mut ClassSetItem::Literal(Literal { c, .. }) => add_other_case(item, c, c),
        &mut ClassSetItem::Range(ClassSetRange {
            start: Literal { c: first, .. },
            end: Literal { c: last, .. },
            ..
        }) => {
            add_other_case(item, first, last);
        }
        ClassSetItem::Ascii(ClassAscii { kind: kind @ (ClassAsciiKind::Lower | ClassAsciiKind::Upper), .. }) => {
            *kind = ClassAsciiKind::Alpha;
        }
        ClassSetItem::Ascii(_) | ClassSetItem::Empty(_) => {}
    }
    Ok(())
}

/// The item matches the characters from `first` to `last`.
fn add_other_case(item: &mut ClassSetItem, first: char, last: char) {
    const CASE_BIT: u8 = b'a' ^ b'A';
    let span = *item.span();
    let flipped = |letter: char| Literal { span, kind: LiteralKind::Verbatim, c: char::from(letter as u8 ^ CASE_BIT) };
    let mut items = vec![item.clone()];
    for (a, z) in [('a', 'z'), ('A', 'Z')] {
        let (start, end) = (first.max(a), last.min(z));
        if start <= end {
            items.push(ClassSetItem::Range(ClassSetRange { span, start: flipped(start), end: flipped(end) }));
        }
    }
    *item = ClassSetItem::Union(ClassSetUnion { span, items });
}
