import java.lang.module.ModuleFinder;
import java.nio.file.*;
import java.util.*;
import javax.tools.ToolProvider;

/** The JDK's compiler makes two modules, and a layer runs them with their encapsulation and their service. */
public class Layers {
    static final Map<String, String> SOURCES = Map.of(
            "library/module-info.java", "module library { exports api; provides Runnable with hidden.Task; }",
            "library/api/Api.java", "package api; public class Api { private static int secret; public static int answer() { return 42; } }",
            "library/hidden/Task.java", "package hidden; public class Task implements Runnable { public void run() { System.out.println(new Throwable().getStackTrace()[0]); } }",
            "client/module-info.java", "module client { requires library; exports main; uses Runnable; }",
            "client/main/Main.java", "package main; public class Main { public static int run() { java.util.ServiceLoader.load(Main.class.getModule().getLayer(), Runnable.class).forEach(Runnable::run); return api.Api.answer(); } }");

    public static void main(String[] args) throws Exception {
        for (var source : SOURCES.entrySet()) {
            Path path = Path.of("src", source.getKey());
            Files.createDirectories(path.getParent());
            Files.writeString(path, source.getValue());
        }
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, null, "-d", "out", "--module-source-path", "src", "-m", "library,client");
        System.out.println("compiled " + status);

        ModuleLayer boot = ModuleLayer.boot();
        var configuration = boot.configuration().resolve(ModuleFinder.of(Path.of("out")), ModuleFinder.of(), Set.of("client"));
        var controller = ModuleLayer.defineModulesWithManyLoaders(configuration, List.of(boot), null);
        ModuleLayer layer = controller.layer();
        System.out.println(layer.findLoader("client").loadClass("main.Main").getMethod("run").invoke(null));
        Class<?> task = layer.findLoader("library").loadClass("hidden.Task");
        try {
            task.getConstructor().newInstance();
        } catch (IllegalAccessException e) {
            System.out.println(e.getMessage().replaceAll("@\\w+", ""));
        }
        var secret = layer.findLoader("client").loadClass("api.Api").getDeclaredField("secret");
        System.out.println("open " + secret.trySetAccessible());
        controller.addOpens(task.getModule(), "api", Layers.class.getModule());
        System.out.println("open " + secret.trySetAccessible() + ", " + task.getModule().canRead(layer.findModule("client").get()));
    }
}
