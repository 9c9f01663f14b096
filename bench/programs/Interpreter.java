/** A switch in a loop: a stack machine that sums a series. */
class Interpreter extends Benchmark {
    Interpreter() {
        super(1398760984500L);
    }

    static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, XOR = 5, SHIFT = 6, DUP = 7;
    static final int JUMP_IF_LESS = 8, HALT = 9;

    final int[] code = {
        LOAD, 0, DUP, MULTIPLY, LOAD, 1, DUP, PUSH, 3, SHIFT, XOR, ADD, STORE, 1,
        LOAD, 0, PUSH, 1, ADD, DUP, STORE, 0, PUSH, 15_000, JUMP_IF_LESS, 0,
        LOAD, 1, HALT,
    };

    @Override
    long iterate() {
        long[] stack = new long[8];
        long[] variables = new long[2];
        int top = -1;
        int pc = 0;
        while (true) {
            switch (code[pc++]) {
                case PUSH -> stack[++top] = code[pc++];
                case LOAD -> stack[++top] = variables[code[pc++]];
                case STORE -> variables[code[pc++]] = stack[top--];
                case ADD -> stack[--top] += stack[top + 1];
                case MULTIPLY -> stack[--top] *= stack[top + 1];
                case XOR -> stack[--top] ^= stack[top + 1];
                case SHIFT -> stack[--top] >>= stack[top + 1];
                case DUP -> stack[++top] = stack[top - 1];
                case JUMP_IF_LESS -> {
                    top -= 2;
                    pc = stack[top + 1] < stack[top + 2] ? code[pc] : pc + 1;
                }
                case HALT -> {
                    return stack[top];
                }
                default -> throw new IllegalStateException("no such instruction");
            }
        }
    }
}
