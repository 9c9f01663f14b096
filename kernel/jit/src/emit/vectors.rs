//! Vector loops. Like a call, one has all registers to itself.

use super::Emitter;
use crate::ir::vector::{Elements, VectorLoop, VectorStep};
use crate::regalloc::{Instruction, registers::VECTOR_LOOP_INPUTS};
use hotplate_asm::prelude::*;

impl Emitter<'_> {
    pub(super) fn vector_loop(&mut self, run: &Instruction, VectorLoop { lane, steps }: &VectorLoop) {
        let (input, vector) = (|index: u8| VECTOR_LOOP_INPUTS[usize::from(index)], Xmm::from_number);
        let address = |elements: Elements| indexed(input(elements.input), rax, 1, elements.offset);
        let steps = || steps.iter().copied().zip((0..).map(vector));
        let broadcasts = || {
            steps()
                .filter_map(|(step, own)| if let VectorStep::Broadcast(from) = step { Some((own, from)) } else { None })
        };
        broadcasts().for_each(|(own, from)| self.asm.movbits(Q, own, input(from)));
        broadcasts().for_each(|(own, _)| self.asm.broadcast(*lane, own, own));
        let test = self.asm.label();
        self.asm.mov(D, rax, 0);
        self.asm.jump(test);
        let next = self.asm.here();
        for (step, own) in steps() {
            match step {
                VectorStep::Broadcast(_) => {}
                VectorStep::Load(elements) => self.asm.load_vector(own, address(elements)),
                VectorStep::Store(elements, value) => self.asm.store_vector(address(elements), vector(value)),
                VectorStep::Compute(op, left, right) => self.asm.lanewise(op, own, vector(left), vector(right)),
                VectorStep::Reduce(op, total, value) => {
                    self.asm.lanewise(op, vector(total), vector(total), vector(value))
                }
            }
        }
        self.asm.add(D, rax, Assembler::VECTOR_SIZE);
        self.asm.bind(test);
        self.asm.cmp(D, rax, input(0));
        self.asm.jump_if(Cond::B, next);
        let reduction = steps().find_map(|(step, own)| {
            if let VectorStep::Reduce(op, total, _) = step { Some((op, vector(total), own)) } else { None }
        });
        if let Some((op, total, other)) = reduction {
            for bytes in [16, 8, 4].into_iter().filter(|&bytes| bytes >= lane.bytes()) {
                self.asm.swap_neighbours(bytes, other, total);
                self.asm.lanewise(op, total, total, other);
            }
        }
        self.asm.vzeroupper();
        if let Some((_, total, _)) = reduction {
            self.asm.movbits(*lane, run.register(), total);
        }
    }
}
