//! The format checks of JVMS 4.8 that trusted classes skip.
//!
//! The pool is checked first, so everything after that may use its panicking accessors.

use crate::error::{malformed, well_formed};
use crate::pool::tag;
use crate::*;
use alloc::vec::Vec;

type Result<T = ()> = core::result::Result<T, FormatError>;

const VISIBILITY: Access = Access::PUBLIC.union(Access::PRIVATE).union(Access::PROTECTED);
const MAX_ARGUMENT_SLOTS: usize = 255;

pub(crate) fn class(class: &ClassFile) -> Result {
    let checker = Checker { class, pool: &class.pool, major: class.version.major };
    (1..class.pool.len()).try_for_each(|index| checker.entry(CpIndex(index as u16)))?;
    checker.header()?;
    class.fields.iter().try_for_each(|field| checker.field(field))?;
    class.methods.iter().try_for_each(|method| checker.method(method))?;
    checker.distinct("field", class.fields.iter().map(|field| (field.name, field.descriptor)))?;
    checker.distinct("method", class.methods.iter().map(|method| (method.name, method.descriptor)))?;
    checker.attributes()
}

fn legal(what: &str, text: &[u8], is_legal: impl Fn(&[u8]) -> bool) -> Result {
    well_formed!(is_legal(text), "Illegal {what} \"{}\"", to_string_lossy(text));
    Ok(())
}

fn field_name_and_type((name, descriptor): (&[u8], &[u8])) -> Result {
    legal("field name", name, is_field_name)?;
    legal("field signature", descriptor, is_field_descriptor)
}

fn method_name_and_type((name, descriptor): (&[u8], &[u8])) -> Result {
    legal("method name", name, is_method_name)?;
    legal("method signature", descriptor, |d| is_method_descriptor(d) && (name[0] != b'<' || return_type(d) == b"V"))
}

fn duplicate<T: Ord + Copy>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}

fn has_one_visibility(access: Access) -> bool {
    (access & VISIBILITY).bits().count_ones() <= 1
}

struct Checker<'a> {
    class: &'a ClassFile,
    pool: &'a ConstantPool,
    major: u16,
}

impl Checker<'_> {
    fn is_interface(&self) -> bool {
        self.class.access.contains(Access::INTERFACE)
    }

    fn expect(&self, index: CpIndex, tags: &[u8]) -> Result {
        well_formed!(self.pool.has_tag(index, tags), "Invalid constant pool index {index}");
        Ok(())
    }

    fn text(&self, index: CpIndex) -> Result<&[u8]> {
        self.expect(index, &[tag::UTF8]).map(|()| self.pool.utf8(index))
    }

    fn name_and_type(&self, index: CpIndex) -> Result<(&[u8], &[u8])> {
        match self.pool.get(index) {
            Entry::NameAndType { name, descriptor } => Ok((self.text(name)?, self.text(descriptor)?)),
            _ => Err(malformed!("Invalid constant pool index {index}")),
        }
    }

    fn entry(&self, index: CpIndex) -> Result {
        let Some(tag) = self.pool.tag(index) else { return Ok(()) };
        let since = match tag {
            tag::METHOD_HANDLE | tag::METHOD_TYPE | tag::INVOKE_DYNAMIC => 51,
            tag::DYNAMIC => 55,
            _ => 0,
        };
        well_formed!(self.major >= since, "Class file version does not support constant tag {tag}");
        match self.pool.get(index) {
            Entry::Unusable => Err(malformed!("Bad method handle kind at index {index}")),
            Entry::Integer(_) | Entry::Float(_) | Entry::Long(_) | Entry::Double(_) => Ok(()),
            Entry::Utf8(text) => legal("UTF8 string", text, is_modified_utf8),
            Entry::String(text) => self.text(text).map(drop),
            Entry::Class(name) => legal("class name", self.text(name)?, |name| {
                if name.starts_with(b"[") { is_field_descriptor(name) } else { is_class_name(name) }
            }),
            Entry::NameAndType { .. } => self.name_and_type(index).map(drop),
            Entry::Field { class, name_and_type } => {
                self.expect(class, &[tag::CLASS])?;
                field_name_and_type(self.name_and_type(name_and_type)?)
            }
            Entry::Method { class, name_and_type } | Entry::InterfaceMethod { class, name_and_type } => {
                self.expect(class, &[tag::CLASS])?;
                let (name, descriptor) = self.name_and_type(name_and_type)?;
                legal("method name", name, |name| name != b"<clinit>")?;
                method_name_and_type((name, descriptor))
            }
            Entry::MethodType(descriptor) => legal("method signature", self.text(descriptor)?, is_method_descriptor),
            Entry::MethodHandle { kind, member } => self.method_handle(kind, member),
            Entry::Dynamic { bootstrap, name_and_type } | Entry::InvokeDynamic { bootstrap, name_and_type } => {
                let count = self.class.attributes.bootstrap_methods.len();
                well_formed!(usize::from(bootstrap) < count, "Invalid bootstrap method index {bootstrap}");
                let check = if tag == tag::DYNAMIC { field_name_and_type } else { method_name_and_type };
                check(self.name_and_type(name_and_type)?)
            }
        }
    }

    fn method_handle(&self, kind: HandleKind, member: CpIndex) -> Result {
        use HandleKind::*;
        let tags: &[u8] = match kind {
            GetField | GetStatic | PutField | PutStatic => return self.expect(member, &[tag::FIELD]),
            InvokeStatic | InvokeSpecial if self.major >= 52 => &[tag::METHOD, tag::INTERFACE_METHOD],
            InvokeVirtual | InvokeStatic | InvokeSpecial | NewInvokeSpecial => &[tag::METHOD],
            InvokeInterface => &[tag::INTERFACE_METHOD],
        };
        self.expect(member, tags)?;
        // The member may come later in the pool, and its name is needed now.
        self.entry(member)?;
        let name = self.pool.name_and_type(member).0;
        legal("method handle name", name, |name| (name == b"<init>") == (kind == NewInvokeSpecial))
    }

    fn header(&self) -> Result {
        let class = self.class;
        self.class_access(class.access)?;
        for &index in [class.this_class].iter().chain(&class.super_class).chain(&class.interfaces) {
            legal("class name", self.pool.class_name(index), is_class_name)?;
        }
        const OBJECT: &[u8] = b"java/lang/Object";
        well_formed!(class.super_class.is_some() || class.name() == OBJECT, "Invalid superclass index 0");
        well_formed!(
            !self.is_interface() || class.super_name() == Some(OBJECT),
            "Interfaces must have java.lang.Object as superclass"
        );
        match duplicate(class.interfaces.iter().map(|&index| self.pool.class_name(index))) {
            Some(name) => Err(malformed!("Duplicate interface name \"{}\"", to_string_lossy(name))),
            None => Ok(()),
        }
    }

    fn class_access(&self, access: Access) -> Result {
        // Version 49 gave meaning to some bits, and older compilers were careless with others.
        let known = if self.major >= 49 { access } else { access - Access::SUPER - Access::ENUM - Access::ANNOTATION };
        let is_legal = if known.contains(Access::INTERFACE) {
            known.contains(Access::ABSTRACT) && !known.intersects(Access::FINAL | Access::SUPER | Access::ENUM)
        } else {
            !known.contains(Access::ABSTRACT | Access::FINAL) && !known.contains(Access::ANNOTATION)
        };
        well_formed!(is_legal, "Illegal class modifiers 0x{access:X}");
        Ok(())
    }

    fn field(&self, field: &Field) -> Result {
        let (name, descriptor, access) = (self.pool.utf8(field.name), self.pool.utf8(field.descriptor), field.access);
        field_name_and_type((name, descriptor))?;
        let is_legal = if self.is_interface() {
            access.contains(Access::PUBLIC | Access::STATIC | Access::FINAL)
                && !access.intersects(Access::VOLATILE | Access::TRANSIENT)
                && (self.major < 49 || !access.contains(Access::ENUM))
        } else {
            !access.contains(Access::FINAL | Access::VOLATILE)
        };
        well_formed!(
            is_legal && has_one_visibility(access),
            "Field {} has illegal modifiers 0x{access:X}",
            to_string_lossy(name)
        );
        if let Some(value) = field.constant_value {
            let fits = matches!(
                (self.pool.get(value), descriptor),
                (Entry::Integer(_), b"Z" | b"B" | b"C" | b"S" | b"I")
                    | (Entry::Long(_), b"J")
                    | (Entry::Float(_), b"F")
                    | (Entry::Double(_), b"D")
                    | (Entry::String(_), b"Ljava/lang/String;")
            );
            well_formed!(fits, "Inconsistent constant value type");
        }
        Ok(())
    }

    fn method(&self, method: &Method) -> Result {
        let (name, descriptor) = (self.pool.utf8(method.name), self.pool.utf8(method.descriptor));
        let access = method.access;
        method_name_and_type((name, descriptor))?;
        if name == b"<clinit>" {
            legal("method signature", descriptor, |descriptor| self.major < 51 || descriptor == b"()V")?;
        } else {
            let is_legal = self.is_method_access(access, name == b"<init>");
            well_formed!(is_legal, "Method {} has illegal modifiers 0x{access:X}", to_string_lossy(name));
        }
        let arguments = parameter_slots(descriptor) + usize::from(!access.contains(Access::STATIC));
        well_formed!(arguments <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");
        let needs_code = !access.intersects(Access::NATIVE | Access::ABSTRACT);
        let Some(code) = &method.code else {
            well_formed!(!needs_code, "Absent Code attribute in method that is not native or abstract");
            return Ok(());
        };
        well_formed!(needs_code, "Code attribute in native or abstract methods");
        well_formed!(arguments <= code.max_locals.into(), "Arguments can't fit into locals");
        self.code(code)
    }

    fn is_method_access(&self, access: Access, is_constructor: bool) -> bool {
        let mut forbidden = Access::empty();
        if is_constructor {
            forbidden |= Access::STATIC | Access::FINAL | Access::SYNCHRONIZED | Access::NATIVE | Access::ABSTRACT;
            forbidden.set(Access::BRIDGE, self.major >= 49);
        }
        if access.contains(Access::ABSTRACT) {
            forbidden |= Access::PRIVATE | Access::STATIC | Access::FINAL | Access::NATIVE;
            forbidden.set(Access::STRICT, (49..61).contains(&self.major));
            if self.major >= 49 {
                forbidden |= Access::SYNCHRONIZED;
            }
        }
        let fits_holder = match self.major {
            _ if !self.is_interface() => true,
            _ if is_constructor => false,
            ..52 => access.contains(Access::PUBLIC | Access::ABSTRACT),
            52.. => {
                access.intersects(Access::PUBLIC | Access::PRIVATE)
                    && !access.intersects(Access::FINAL | Access::SYNCHRONIZED | Access::NATIVE)
            }
        };
        fits_holder && has_one_visibility(access) && !access.intersects(forbidden)
    }

    fn code(&self, code: &Code) -> Result {
        let length = code.bytes.len();
        for handler in &code.handlers {
            well_formed!(handler.start < handler.end && handler.end.index() <= length, "Illegal exception table range");
            well_formed!(handler.handler.index() < length, "Illegal exception table handler");
        }
        well_formed!(code.lines().all(|(start, _)| start.index() < length), "Invalid pc in LineNumberTable");
        for LocalVariable { start, length: span, name, descriptor, slot } in code.local_variables() {
            let is_inside = start.index() < length && start.index() + usize::from(span) <= length;
            well_formed!(is_inside, "Invalid range at pc {start} in LocalVariableTable");
            field_name_and_type((self.text(name)?, self.text(descriptor)?))?;
            let end = usize::from(slot) + JavaType::from_descriptor(self.pool.utf8(descriptor)[0]).slots();
            well_formed!(end <= code.max_locals.into(), "Invalid index {slot} in LocalVariableTable");
        }
        Ok(())
    }

    fn distinct(&self, what: &str, members: impl Iterator<Item = (CpIndex, CpIndex)>) -> Result {
        let members = members.map(|(name, descriptor)| (self.pool.utf8(name), self.pool.utf8(descriptor)));
        let Some((name, descriptor)) = duplicate(members) else { return Ok(()) };
        let (name, descriptor) = (to_string_lossy(name), to_string_lossy(descriptor));
        Err(malformed!("Duplicate {what} name \"{name}\" with signature \"{descriptor}\""))
    }

    fn attributes(&self) -> Result {
        let attributes = &self.class.attributes;
        for inner in &attributes.inner_classes {
            well_formed!(inner.outer != Some(inner.inner), "Class is both outer and inner class");
            self.class_access(inner.access)?;
        }
        for &argument in attributes.bootstrap_methods.iter().flat_map(|method| &method.arguments) {
            well_formed!(self.pool.constant_kind(argument).is_some(), "Invalid bootstrap argument index {argument}");
        }
        for component in attributes.record_components.iter().flatten() {
            field_name_and_type((self.pool.utf8(component.name), self.pool.utf8(component.descriptor)))?;
        }
        let is_sealed = attributes.permitted_subclasses.is_some();
        well_formed!(!is_sealed || !self.class.access.contains(Access::FINAL), "A final class cannot be sealed");
        Ok(())
    }
}
