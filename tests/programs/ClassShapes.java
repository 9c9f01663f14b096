import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** What each kind of type says about itself. */
public class ClassShapes {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE_USE, ElementType.RECORD_COMPONENT})
    @interface Mark {
        double value() default 0.5;
    }

    sealed interface Shape permits Square, Plain {}

    @Mark(2)
    record Square<T>(@Mark(3) long side, List<@Mark T> labels) implements Shape {}

    protected enum Plain implements Shape {
        WITH_BODY {}
    }

    private class Inner {}

    static final Object IN_INITIALIZER = new Object() {};

    static List<String> names(Class<?>[] classes) {
        return classes == null ? null : Stream.of(classes).map(Class::getName).sorted().toList();
    }

    public static void main(String[] args) throws Exception {
        class Local {}
        Class<?>[] types = {
            void.class, int[][].class, Inner[].class, Inner.class, Local.class, IN_INITIALIZER.getClass(), Mark.class,
            Shape.class, Square.class, Plain.class, Plain.WITH_BODY.getClass(), ClassShapes.class,
        };
        for (Class<?> type : types) {
            System.out.println(type.toGenericString() + " (" + Modifier.toString(type.getModifiers()) + ")");
            System.out.println("  is " + type.getSuperclass() + " " + names(type.getInterfaces()));
            System.out.println("  in " + Arrays.asList(type.getModule().getName(), type.getNestHost(),
                type.getDeclaringClass(), type.getEnclosingClass(), type.getEnclosingMethod()));
            System.out.println("  has " + Arrays.asList(type.getSimpleName(), names(type.getDeclaredClasses()),
                names(type.getPermittedSubclasses()), type.getNestMembers().length, List.of(type.getAnnotations())));
        }
        for (RecordComponent component : Square.class.getRecordComponents()) {
            System.out.println(Arrays.asList(component, component.getAnnotatedType(), component.getAccessor(),
                component.getAnnotation(Mark.class)));
        }
        System.out.println(List.of(Square.class.getDeclaredConstructors()[0].getParameters()));
        java.lang.reflect.Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (self, method, arguments) -> null);
        System.out.println("every package is defined: " + !Arrays.asList(Package.getPackages()).contains(null));
        System.out.println(String.class.getPackage() + " " + String.class.getResource("String.class"));
    }
}
