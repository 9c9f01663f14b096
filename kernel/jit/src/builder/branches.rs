//! Conditional branches. A side that the profile has never seen becomes a trap.

use super::Flow;
use super::frame::Slot;
use super::parser::Parser;
use crate::TrapReason;
use crate::ir::facts::Facts;
use crate::ir::{Cond, Probability, Test, Ty};
use hotplate_classfile::{Bci, Condition};

/// A branch that has run less often than this has not shown what it never does.
pub const MATURE_COUNT: u64 = 24;

fn cond(condition: Condition) -> Cond {
    [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Ge, Cond::Gt, Cond::Le][condition as usize]
}

impl Parser<'_, '_> {
    pub(super) fn if_(&mut self, condition: Condition, has_two: bool, target: Bci, next: Bci) -> Flow {
        let (right, left) = (has_two.then(|| self.pop_slot()), self.pop_slot());
        let test = match right {
            Some(right) => Test::new(cond(condition), left.value, right.value),
            None => self.against_zero(cond(condition), left.value),
        };
        if left.facts.non_null && self.graph.is_null(test.right) {
            return self.goto(if condition == Condition::Ne { target } else { next });
        }
        self.branch(test, condition, target, next)
    }

    /// Ends the path. The branch's operands have just been popped.
    pub(super) fn branch(&mut self, test: Test, condition: Condition, target: Bci, next: Bci) -> Flow {
        let test = self.graph.canonical(test);
        if let Some(holds) = self.graph.decide(test) {
            return self.goto(if holds { target } else { next });
        }
        let profile = self.vm.branch_profile(self.method, self.bci).unwrap_or_default();
        let (taken, not_taken) = (u64::from(profile.taken), u64::from(profile.not_taken));
        if taken.min(not_taken) == 0 && taken + not_taken >= MATURE_COUNT && self.may_speculate(TrapReason::Unreached) {
            let (test, destination) = if taken > 0 { (test, target) } else { (test.negated(), next) };
            self.decide_operands(cond(condition), taken == 0);
            self.guard(test, TrapReason::Unreached)?;
            return self.follow(test, (taken + not_taken) << 8, destination);
        }
        let (probability, counts) = match taken + not_taken {
            0 => (self.guess(target, next), [self.frame.count / 2; 2]),
            _ => (Probability::of(taken, not_taken), [taken << 8, not_taken << 8]),
        };
        self.when(test, probability, |parser| parser.follow(test, counts[0], target))?;
        self.follow(test.negated(), counts[1], next)
    }

    /// Without a profile, loops are taken to go round.
    fn guess(&self, target: Bci, next: Bci) -> Probability {
        let flow = &self.analysis.flow;
        let follows_back_edge = |bci: Bci| {
            let previous = &flow[flow.block_at(Bci(bci.0 - 1))];
            previous.successors.first().is_some_and(|&to| flow[to].start <= self.bci && previous.start >= next)
        };
        match target <= self.bci {
            true => Probability::UNLIKELY.complement(),
            false if follows_back_edge(target) => Probability::UNLIKELY,
            false => Probability::EVEN,
        }
    }

    /// Replaces the operands with constants that give this outcome, so that a trap need not keep the real ones.
    fn decide_operands(&mut self, cond: Cond, outcome: bool) {
        let operands = self.frame.top..self.top_before;
        let ty = self.graph[self.frame.slots[operands.start].value].ty;
        let first = [0, 1, -1].into_iter().find(|&first| cond.evaluate(first, 0) == Some(outcome));
        if let Some(first) = first.filter(|&first| first == 0 || ty == Ty::Int) {
            for (index, bits) in operands.zip([first, 0]) {
                self.frame.slots[index] = Slot { value: self.graph.constant(ty, bits), ..Slot::DEAD };
            }
        }
    }

    fn follow(&mut self, test: Test, count: u64, destination: Bci) -> Flow {
        if test.cond == Cond::Ne && self.graph.is_null(test.right) {
            for slot in self.frame.slots.iter_mut().filter(|slot| slot.value == test.left) {
                slot.facts = Facts { non_null: true, ..slot.facts };
            }
        }
        self.frame.count = count;
        self.goto(destination)
    }
}
