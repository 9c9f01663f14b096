import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** Core reflection, past the point where the library generates accessor classes. */
public class Reflection {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String value();

        int[] numbers() default {1, 2};
    }

    sealed interface Figure permits Point {}

    record Point(int x, double y) implements Figure {}

    @Tag("class")
    protected static class Sample<T extends Comparable<T>> implements Cloneable {
        static final String CONSTANT = "constant";
        @Tag(value = "field", numbers = 3)
        private long count;
        public volatile List<T> items;

        Sample(long count) {
            this.count = count;
        }

        private double scale(byte a, float b, @Tag("parameter") long c, char d) throws IllegalStateException {
            if (a < 0) {
                throw new IllegalStateException("negative");
            }
            return count * a + b + c + d;
        }

        @Override
        public Object clone() throws CloneNotSupportedException {
            return super.clone();
        }
    }

    static void print(Object... values) {
        System.out.println(Arrays.deepToString(values));
    }

    static void printSorted(Object[] members) {
        TreeSet<String> lines = new TreeSet<>();
        for (Object member : members) {
            lines.add(member.toString());
        }
        print(lines);
    }

    static void classes() throws ReflectiveOperationException {
        class Local {}
        Class<?>[] classes = {
            int.class, void.class, long[][].class, Sample.class, Map.Entry.class, Tag.class, Point.class, Local.class,
            new Object() {}.getClass(), Class.forName("[Ljava.lang.Thread$State;"),
        };
        for (Class<?> type : classes) {
            print(type.getName(), type.getSimpleName(), Modifier.toString(type.getModifiers()), type.getSuperclass(),
                    type.getInterfaces(), type.getComponentType(), type.getDeclaringClass(), type.getEnclosingMethod(),
                    type.getNestHost(), type.getModule().getName(), Object.class.isAssignableFrom(type));
        }
        print(Point.class.getRecordComponents(), Figure.class.getPermittedSubclasses(), Thread.State.valueOf("NEW"));
        printSorted(Reflection.class.getDeclaredClasses());
        printSorted(Sample.class.getDeclaredFields());
        printSorted(Sample.class.getDeclaredMethods());
        printSorted(Sample.class.getDeclaredConstructors());
    }

    static void invoke(Method method, Object receiver, Object... arguments) throws IllegalAccessException {
        try {
            print(method.invoke(receiver, arguments));
        } catch (InvocationTargetException e) {
            print(e.getCause());
        } catch (IllegalArgumentException | NullPointerException e) {
            print(e.getClass());
        }
    }

    static void members() throws Exception {
        Sample<?> sample = (Sample<?>) Sample.class.getDeclaredConstructors()[0].newInstance(3);
        Field count = Sample.class.getDeclaredField("count");
        count.setInt(sample, 5);
        print(count.get(sample.clone()), Sample.class.getDeclaredField("CONSTANT").get(null),
                Sample.class.getField("items").getGenericType(), Sample.class.getTypeParameters()[0].getBounds());
        Method scale = Sample.class.getDeclaredMethod("scale", byte.class, float.class, long.class, char.class);
        for (int pass = 0; pass < 2; pass++) {
            invoke(scale, sample, (byte) 2, 1, 'a', 'b');
            invoke(scale, sample, (byte) -2, 1f, 1L, 'b');
            invoke(scale, sample, 2, 1f, 1L, 'b');
            invoke(scale, sample);
            invoke(scale, "not a sample", (byte) 2, 1f, 1L, 'b');
            invoke(scale, null, (byte) 2, 1f, 1L, 'b');
            double sum = 0;
            for (int i = 0; i < 1200; i++) {
                sum += (Double) scale.invoke(sample, (byte) 1, 0.5f, i, 'c');
            }
            print(sum);
        }
        invoke(CharSequence.class.getMethod("length"), "virtual");
        print(Sample.class.getAnnotation(Tag.class).numbers(), count.getAnnotation(Tag.class).value(),
                ((Tag) scale.getParameterAnnotations()[2][0]).value());
        try {
            String.class.getDeclaredField("value").setAccessible(true);
        } catch (RuntimeException e) {
            print(e.getClass());
        }
    }

    static void arraysAndProxies() {
        Object grid = Array.newInstance(short.class, 2, 3);
        Array.setByte(Array.get(grid, 1), 2, (byte) -4);
        print(grid, Array.getLength(grid), Array.getDouble(Array.get(grid, 1), 2));
        InvocationHandler handler = new InvocationHandler() {
            @Override
            public Object invoke(Object proxy, Method method, Object[] arguments) {
                return method.getName().length() + (arguments == null ? 0 : 100);
            }
        };
        Class<?>[] interfaces = {CharSequence.class};
        CharSequence proxy = (CharSequence) Proxy.newProxyInstance(Reflection.class.getClassLoader(),
                interfaces, handler);
        print(proxy.length(), proxy.hashCode(), Proxy.isProxyClass(proxy.getClass()));
    }

    public static void main(String[] args) throws Exception {
        classes();
        members();
        arraysAndProxies();
    }
}
