// role: helper

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.MethodVisitor;
import jdk.internal.org.objectweb.asm.Opcodes;

/**
 * Writes another version of a class to New.class. `CLASS OLD NEW` replaces a text with one of the same length, and
 * `CLASS METHOD` makes a method begin by setting the system property of its own name to `new`.
 */
public class Rewrite {
    public static void main(String[] args) throws IOException {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(args[0].replace('.', '/') + ".class");
                OutputStream out = new FileOutputStream("New.class")) {
            byte[] old = in.readAllBytes();
            out.write(args.length == 3 ? replace(old, args[1], args[2]) : announce(old, args[1]));
        }
    }

    static byte[] replace(byte[] bytes, String old, String replacement) {
        var encoding = StandardCharsets.ISO_8859_1;
        return new String(bytes, encoding).replace(old, replacement).getBytes(encoding);
    }

    static byte[] announce(byte[] bytes, String method) {
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, 0);
        reader.accept(new ClassVisitor(Opcodes.ASM8, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                MethodVisitor copy = super.visitMethod(access, name, type, generic, thrown);
                return name.equals(method) ? new Announcer(copy, name) : copy;
            }
        }, 0);
        return writer.toByteArray();
    }

    static class Announcer extends MethodVisitor {
        final String name;

        Announcer(MethodVisitor next, String name) {
            super(Opcodes.ASM8, next);
            this.name = name;
        }

        @Override
        public void visitCode() {
            super.visitCode();
            visitLdcInsn(name);
            visitLdcInsn("new");
            String type = "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;";
            visitMethodInsn(Opcodes.INVOKESTATIC, "java/lang/System", "setProperty", type, false);
            visitInsn(Opcodes.POP);
        }

        @Override
        public void visitMaxs(int stack, int locals) {
            super.visitMaxs(Math.max(stack, 2), locals);
        }
    }
}
