//! Rebuilds the objects that escape analysis has eliminated, and takes the locks that went with them.
//!
//! This comes before the frame is captured. The frame is still whole and at its site, so a collection may run.

use crate::{
    compiled::queries::{class_of, object_of},
    prelude::*,
    stack::CompiledFrame,
};
use hotplate_jit::{EliminatedObject, Location, Recipe, Scope};

/// A frame's eliminated objects, by their numbers.
#[derive(Default)]
pub struct Rebuilt(Vec<(u32, Obj)>);

impl Rebuilt {
    /// Fails only for want of memory.
    pub fn all(t: &mut Thread, frame: CompiledFrame) -> Result<Self> {
        let objects = frame.code.eliminated_objects(frame.site());
        let mut this = Self::default();
        for object in objects {
            let rebuilt = match cached_box(t, frame, object) {
                Some(cached) => cached,
                None => allocate(t, object.recipe)?,
            };
            this.0.push((object.number, rebuilt));
        }
        for (object, &(_, rebuilt)) in objects.iter().zip(&this.0) {
            for &(offset, ty, location) in &object.fields {
                let value = Value::from_bits(t, ty, this.read(t, frame, location));
                // SAFETY: the compiled code would have made the same store. A cached box gets the value that it has.
                unsafe { value.store(t, ty, rebuilt.address(t, offset as u32)) };
            }
        }
        // No other thread knows these objects, so nothing blocks.
        let monitors = frame.scopes().flat_map(|scope| &scope.monitors);
        let locks = monitors.filter_map(|&monitor| this.find(monitor)).map(|object| t.lock(object)).count();
        if !objects.is_empty() {
            log!(Deoptimization, "rebuilt {} objects and {locks} locks in {}", objects.len(), frame.code.unit);
        }
        Ok(this)
    }

    fn find(&self, location: Location) -> Option<Obj> {
        self.0.iter().find(|&&(number, _)| location == Location::Eliminated(number)).map(|&(_, object)| object)
    }

    pub fn read(&self, t: &Thread, frame: CompiledFrame, location: Location) -> u64 {
        self.find(location).map_or_else(|| frame.read(location), |object| object.oop(t).0.into())
    }
}

/// How many of these activations, from the innermost on, cannot go on without their objects even by an exception.
/// That empties the operand stack of the one that it is thrown in.
pub fn lost_activations(scopes: &[&Scope]) -> usize {
    let has_any = |slots: &[Location]| slots.iter().any(|location| matches!(location, Location::Eliminated(_)));
    let lost = |(index, scope): (usize, &&Scope)| match has_any(&scope.locals) || has_any(&scope.monitors) {
        true => index + 1,
        false => index * usize::from(has_any(&scope.stack)),
    };
    scopes.iter().enumerate().map(lost).max().unwrap_or(0)
}

/// `valueOf` gives the same object each time for a small value.
fn cached_box(t: &Thread, frame: CompiledFrame, object: &EliminatedObject) -> Option<Obj> {
    let Recipe::Box(boxing) = object.recipe else { return None };
    let bits = object.fields.first().map_or(0, |&(_, _, location)| frame.read(location));
    let value = if boxing.ty == JavaType::Long { bits as i64 } else { (bits as i32).into() };
    let index = u16::try_from(value.wrapping_sub(boxing.low.into())).ok().filter(|&index| index < boxing.cached)?;
    object_of(boxing.cache).element(t, index.into())
}

fn allocate(t: &mut Thread, recipe: Recipe) -> Result<Obj> {
    let class = class_of(recipe.class());
    match recipe {
        Recipe::Array(_, length) => t.new_array(class, length as usize),
        Recipe::Instance(_) | Recipe::Box(_) => t.allocate(class, class.shape.size as usize),
    }
}
