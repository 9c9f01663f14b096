//! Writes a class `T` with one method, whose bytecode a test spells out.

use hotplate_classfile::{Access, ClassFile};

macro_rules! opcodes {
    ($($name:ident = $opcode:literal),* $(,)?) => { $(pub const $name: u8 = $opcode;)* };
}

opcodes! {
    NOP = 0, ACONST_NULL = 1, ICONST_0 = 3, LCONST_0 = 9, FCONST_0 = 11, BIPUSH = 16, LDC = 18, ILOAD_0 = 26,
    ILOAD_1 = 27, LLOAD_0 = 30, ALOAD_0 = 42, ALOAD_1 = 43, IALOAD = 46, AALOAD = 50, BALOAD = 51, ISTORE_0 = 59,
    ISTORE_1 = 60, LSTORE_0 = 63, ASTORE_0 = 75, ASTORE_1 = 76, ASTORE_2 = 77, POP = 87, POP2 = 88, DUP = 89,
    DUP_X1 = 90, SWAP = 95, IADD = 96, IINC = 132, IFEQ = 153, GOTO = 167, JSR = 168, RET = 169, TABLESWITCH = 170,
    LOOKUPSWITCH = 171, IRETURN = 172, ARETURN = 176, RETURN = 177, INVOKEVIRTUAL = 182, INVOKESPECIAL = 183,
    INVOKESTATIC = 184, NEW = 187, ARRAYLENGTH = 190, ATHROW = 191, WIDE = 196,
}

pub const OBJECT: &str = "java/lang/Object";

pub struct Assembler {
    pub major: u16,
    pub access: Access,
    pub name: &'static str,
    pub descriptor: &'static str,
    pub max_stack: u16,
    pub max_locals: u16,
    /// Start, end, handler and catch type.
    pub handlers: Vec<[u16; 4]>,
    pub stack_map: Vec<u8>,
    /// How many times the method is declared.
    pub copies: u16,
    pool: Vec<Vec<u8>>,
}

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

impl Assembler {
    /// For a static method `m`.
    pub fn new(major: u16, descriptor: &'static str) -> Self {
        let (handlers, stack_map, pool) = Default::default();
        let (access, name) = (Access::STATIC, "m");
        Self { major, access, name, descriptor, max_stack: 4, max_locals: 3, handlers, stack_map, copies: 1, pool }
    }

    /// Adds a constant. The pool stays small, so an index is one byte.
    pub fn entry(&mut self, tag: u8, contents: &[u8]) -> u8 {
        self.pool.push([&[tag], contents].concat());
        self.pool.len() as u8
    }

    fn text(&mut self, text: &str) -> u8 {
        self.entry(1, &[&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    pub fn class(&mut self, name: &str) -> u8 {
        let name = self.text(name);
        self.entry(7, &[0, name])
    }

    pub fn method(&mut self, class: &str, name: &str, descriptor: &str) -> u8 {
        let (class, name, descriptor) = (self.class(class), self.text(name), self.text(descriptor));
        let name_and_type = self.entry(12, &[0, name, 0, descriptor]);
        self.entry(10, &[0, class, 0, name_and_type])
    }

    fn attribute(&mut self, name: &str, contents: &[u8]) -> Vec<u8> {
        [&[0, self.text(name)], &(contents.len() as u32).to_be_bytes()[..], contents].concat()
    }

    pub fn bytes(mut self, code: &[u8]) -> Vec<u8> {
        let mut body = words(&[self.max_stack, self.max_locals, 0, code.len() as u16]);
        body.extend(code);
        body.extend(words(&[&[self.handlers.len() as u16], self.handlers.as_flattened(), &[1]].concat()));
        body.extend(self.attribute("StackMapTable", &self.stack_map.clone()));
        let mut method =
            words(&[self.access.bits(), self.text(self.name).into(), self.text(self.descriptor).into(), 1]);
        method.extend(self.attribute("Code", &body));
        let header = words(&[0x21, self.class("T").into(), self.class(OBJECT).into(), 0, 0, self.copies]);
        let start = words(&[0xcafe, 0xbabe, 0, self.major, self.pool.len() as u16 + 1]);
        [start, self.pool.concat(), header, method.repeat(self.copies.into()), words(&[0])].concat()
    }

    pub fn parse(self, code: &[u8]) -> ClassFile {
        ClassFile::parse(&self.bytes(code)).unwrap()
    }
}

/// For `(I)V`: calls one subroutine with a reference in local 1, then with an int there.
#[rustfmt::skip]
pub const SHARED_SUBROUTINE: &[u8] = &[
    /*  0 */ ACONST_NULL, ASTORE_1, JSR, 0, 13,
    /*  5 */ ALOAD_1, POP, ICONST_0, ISTORE_1, JSR, 0, 6,
    /* 12 */ ILOAD_1, POP, RETURN,
    /* 15 */ ASTORE_2, FCONST_0, POP, RET, 2,
];
