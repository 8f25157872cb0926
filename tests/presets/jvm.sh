# shellcheck shell=sh
# apt: default-jdk-headless
cat >Noisy.java <<'END'
public class Noisy {
    public static void main(String[] arguments) throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).allocateMemory(8);
        System.loadLibrary("zip");
        try {
            String.class.getDeclaredField("value").setAccessible(true);
        } catch (RuntimeException refusedSince16) {
        }
        try {
            System.setSecurityManager(new SecurityManager());
        } catch (UnsupportedOperationException refusedSince18) {
        }
    }
}
END
javac Noisy.java 2>/dev/null

run env JAVA_TOOL_OPTIONS=-Da=1 _JAVA_OPTIONS=-Db=1 JDK_JAVA_OPTIONS=-Dc=1 java Noisy
hidden jvm-picked-up jvm-future-release
only

run env JAVA_TOOL_OPTIONS=-XX:+Mistyped java Noisy
shown "Picked up JAVA_TOOL_OPTIONS" "Unrecognized VM option"

run java -XX:+UseLargePages -Xmx1k Noisy
shown "Too small maximum heap"
