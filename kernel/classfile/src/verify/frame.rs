//! The types in a frame, and the operations on them that need no other class.
//!
//! A long or a double is always followed by [`Type::SecondHalf`].

use super::require;
use super::types::Type;
use crate::{Bci, Shuffle, flow::fixpoint::State};
use alloc::{string::String, vec::Vec};

#[derive(Clone, Debug, Default)]
pub(super) struct Frame<'a> {
    /// Those after the end are `Top`.
    pub locals: Vec<Type<'a>>,
    pub stack: Vec<Type<'a>>,
    /// In a constructor, until it has called another.
    pub is_this_uninitialized: bool,
}

impl<'a> Frame<'a> {
    pub fn local(&self, index: usize) -> Type<'a> {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    pub fn set_local(&mut self, index: usize, value: Type<'a>) {
        let end = index + value.slots().count();
        self.locals.resize(end.max(self.locals.len()), Type::Top);
        if index > 0 && self.locals[index - 1].is_wide() {
            self.locals[index - 1] = Type::Top;
        }
        self.locals[index..].iter_mut().zip(value.slots()).for_each(|(local, slot)| *local = slot);
    }

    pub fn push(&mut self, value: Type<'a>) {
        self.stack.extend(value.slots());
    }

    /// Pops one value, of one slot or two.
    pub fn pop(&mut self) -> Result<Type<'a>, String> {
        self.stack.pop_if(|top| *top == Type::SecondHalf);
        self.stack.pop().ok_or_else(|| "Operand stack underflow".into())
    }

    pub fn pop_reference(&mut self) -> Result<Type<'a>, String> {
        let value = self.pop()?;
        require!(value.is_reference(), "Bad type on operand stack: expected a reference, found {value}");
        Ok(value)
    }

    pub fn shuffle(&mut self, shuffle: Shuffle) -> Result<(), String> {
        require!(self.stack.len() >= shuffle.pops(), "Operand stack underflow");
        // It cuts the stack below what it pops, and below the part that it moves or copies.
        let popped = &self.stack[self.stack.len() - shuffle.pops()..];
        let cuts = [0, shuffle.pushes().first().copied().unwrap_or(0)];
        require!(cuts.iter().all(|&cut| popped[cut] != Type::SecondHalf), "{shuffle:?} splits a long or a double");
        shuffle.apply(&mut self.stack);
        Ok(())
    }

    pub fn replace(&mut self, old: Type<'a>, new: Type<'a>) {
        self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old).for_each(|slot| *slot = new);
    }
}

impl State for Frame<'_> {
    fn return_addresses(&self) -> impl Iterator<Item = (usize, Bci)> {
        // The number of locals varies, so the stack's numbers begin after the highest possible one.
        let slots = (0..).zip(&self.locals).chain((1 << 16..).zip(&self.stack));
        slots.filter_map(
            |(index, slot)| if let Type::ReturnAddress(target) = *slot { Some((index, target)) } else { None },
        )
    }

    fn forget_return_addresses(&mut self, is_spent: impl Fn(usize, Bci) -> bool) {
        for (index, slot) in self.locals.iter_mut().enumerate() {
            if matches!(*slot, Type::ReturnAddress(target) if is_spent(index, target)) {
                *slot = Type::Top;
            }
        }
    }
}
