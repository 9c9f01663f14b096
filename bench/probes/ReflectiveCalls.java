import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** Looks a method and a field up, makes an object, and uses both. */
final class ReflectiveCalls extends Probe {
    int total;

    int add(int amount) {
        return total += amount;
    }

    @Override
    double measure(int calls) throws Exception {
        return timeWarm(calls, () -> {
            for (int i = 0; i < calls; i++) {
                Method method = ReflectiveCalls.class.getDeclaredMethod("add", int.class);
                Field field = ReflectiveCalls.class.getDeclaredField("total");
                Object target = ReflectiveCalls.class.getDeclaredConstructor().newInstance();
                check(method.invoke(target, i).equals(field.get(target)));
            }
        });
    }
}
