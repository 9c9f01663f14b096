import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.TypeKind;
import javax.lang.model.util.ElementFilter;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * Compiles files, each apart, by the rules of java's source mode, which the javac command cannot do: a file may have
 * any name, and its first class is the main class.
 *
 * <p>Arguments: a folder, and the count of its subfolders, which are numbered from 0. Each holds {@code source}, and
 * {@code job}, whose fields are separated by NUL: the file's name, its encoding, the class path, {@code program} or
 * {@code library}, and more options. It gets either {@code rejection}, with the messages, or {@code classes} and
 * {@code record}: the main class, then each loose file that the result depends on.
 */
class CompileSource implements TaskListener {
    private final JavacTask task;
    private final JavaFileObject source;
    private final List<String> record;
    private String mainClass = "";
    private String mainProblem = "no class declared in source file";

    private CompileSource(JavacTask task, JavaFileObject source, List<String> record) {
        this.task = task;
        this.source = source;
        this.record = record;
    }

    public static void main(String[] arguments) {
        IntStream.range(0, Integer.parseInt(arguments[1])).parallel().forEach(number -> {
            try {
                compile(Path.of(arguments[0], Integer.toString(number)));
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
    }

    private static void compile(Path work) throws IOException {
        List<String> job = List.of(Files.readString(work.resolve("job")).split("\0"));
        Charset encoding = Charset.forName(job.get(1));
        JavaFileObject source = source(job.get(0), new String(Files.readAllBytes(work.resolve("source")), encoding));
        String classes = Files.createDirectory(work.resolve("classes")).toString();
        // To the compiler an empty class path means the working directory.
        String classPath = job.get(2).isEmpty() ? classes : job.get(2);
        List<String> options = new ArrayList<>(List.of(
                "-d", classes, "-cp", classPath, "-sourcepath", classes, "-proc:none",
                "-Xdiags:verbose", "-Xlint:deprecation,unchecked,overrides,-options"));
        options.addAll(job.subList(4, job.size()));

        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        List<String> record = new ArrayList<>();
        StringWriter messages = new StringWriter();
        String problem;
        try (JavaFileManager files = recording(compiler.getStandardFileManager(null, null, encoding), record)) {
            JavacTask task = (JavacTask) compiler.getTask(messages, files, null, options, null, List.of(source));
            CompileSource listener = new CompileSource(task, source, record);
            task.addTaskListener(listener);
            problem = !task.call() ? "compilation failed" : job.get(3).equals("program") ? listener.mainProblem : null;
            record.add(0, listener.mainClass);
        } catch (IllegalArgumentException | IllegalStateException refusal) {
            // A wrong option, or a source on which the compiler gives up, must not stop the other jobs.
            problem = refusal.getMessage();
            problem = problem == null ? refusal.toString() : problem.replaceFirst("^error: ", "");
        }
        if (problem == null) {
            Files.write(work.resolve("record"), record);
        } else {
            Files.write(work.resolve("rejection"), (messages + "error: " + problem).getBytes(StandardCharsets.UTF_8));
        }
    }

    private static JavaFileObject source(String name, String text) {
        return new SimpleJavaFileObject(Path.of(name).toUri(), JavaFileObject.Kind.SOURCE) {
            @Override
            public String getName() {
                return name;
            }

            @Override
            public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                return text;
            }

            @Override
            public boolean isNameCompatible(String simpleName, Kind kind) {
                return kind == Kind.SOURCE && !simpleName.equals("module-info");
            }
        };
    }

    private static JavaFileManager recording(JavaFileManager files, List<String> record) {
        return new ForwardingJavaFileManager<>(files) {
            @Override
            public String inferBinaryName(Location location, JavaFileObject file) {
                if (location == StandardLocation.CLASS_PATH && file.toUri().getScheme().equals("file")) {
                    record.add(file.getName());
                }
                return super.inferBinaryName(location, file);
            }
        };
    }

    /** Classes are analyzed in the order of the file. A package declaration comes first, as a nameless type. */
    @Override
    public void started(TaskEvent event) {
        TypeElement type = event.getTypeElement();
        if (event.getKind() == TaskEvent.Kind.PARSE && !event.getSourceFile().toUri().equals(source.toUri())) {
            record.add(event.getSourceFile().getName());
        }
        if (event.getKind() == TaskEvent.Kind.ANALYZE && mainClass.isEmpty() && !type.getSimpleName().isEmpty()) {
            mainClass = type.getQualifiedName().toString();
            mainProblem = checkMain(type);
        }
    }

    /** Returns null if the class can be run. */
    private String checkMain(TypeElement type) {
        for (ExecutableElement method : ElementFilter.methodsIn(task.getElements().getAllMembers(type))) {
            if (method.getSimpleName().contentEquals("main") && takesStrings(method)) {
                if (!method.getModifiers().containsAll(List.of(Modifier.PUBLIC, Modifier.STATIC))) {
                    return "'main' method is not declared 'public static'";
                }
                boolean isVoid = method.getReturnType().getKind() == TypeKind.VOID;
                return isVoid ? null : "'main' method is not declared with a return type of 'void'";
            }
        }
        return "can't find main(String[]) method in class: " + mainClass;
    }

    private boolean takesStrings(ExecutableElement method) {
        var types = task.getTypes();
        var strings = types.getArrayType(task.getElements().getTypeElement("java.lang.String").asType());
        var parameters = method.getParameters();
        return parameters.size() == 1 && types.isSameType(types.erasure(parameters.get(0).asType()), strings);
    }
}
