import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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
 * Compiles one file by the rules of java's source mode, which the javac command cannot do: the file may have any name,
 * and its first class is the main class.
 *
 * <p>Arguments: a folder, the file's name, its encoding, the class path. In the folder it reads {@code source}, and
 * writes {@code classes} and {@code record}: the main class, then each loose class file that the compiler looked at.
 */
class CompileSource implements TaskListener {
    private static final int STATUS_REJECTED = 2;

    private final JavacTask task;
    private String mainClass;
    private String mainProblem = "no class declared in source file";

    private CompileSource(JavacTask task) {
        this.task = task;
    }

    public static void main(String[] arguments) throws IOException {
        Path work = Path.of(arguments[0]);
        String text = new String(Files.readAllBytes(work.resolve("source")), arguments[2]);
        Path classes = Files.createDirectory(work.resolve("classes"));
        List<String> options = List.of(
                "-d", classes.toString(), "-cp", arguments[3], "-sourcepath", classes.toString(), "-proc:none",
                "-Xdiags:verbose", "-Xlint:deprecation,unchecked,overrides,-options");

        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        List<String> record = new ArrayList<>();
        JavaFileManager files = recording(compiler.getStandardFileManager(null, null, null), record);
        StringWriter messages = new StringWriter();
        List<JavaFileObject> sources = List.of(source(arguments[1], text));
        JavacTask task = (JavacTask) compiler.getTask(messages, files, null, options, null, sources);
        CompileSource listener = new CompileSource(task);
        task.addTaskListener(listener);

        String problem = task.call() ? listener.mainProblem : "compilation failed";
        if (problem != null) {
            System.err.println(messages + "error: " + problem);
            System.exit(STATUS_REJECTED);
        }
        record.add(0, listener.mainClass);
        Files.write(work.resolve("record"), record);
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
        if (event.getKind() == TaskEvent.Kind.ANALYZE && mainClass == null && !type.getSimpleName().isEmpty()) {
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
