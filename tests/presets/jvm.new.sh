# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# conda: openjdk=25
# shellcheck source=/dev/null
. "$here/jvm.sh"

cat >Agent.java <<'END'
public class Agent {
    public static void agentmain(String options, java.lang.instrument.Instrumentation jvm) throws Exception {
        jvm.appendToBootstrapClassLoaderSearch(new java.util.jar.JarFile("agent.jar"));
    }
    public static void main(String[] arguments) throws Exception {
        com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent("agent.jar");
    }
}
END
javac Agent.java
echo "Agent-Class: Agent" >manifest
jar --create --file agent.jar --manifest manifest Agent.class

run java -Djdk.attach.allowAttachSelf -noverify --add-modules jdk.incubator.vector Agent
hidden jvm-old-option jvm-incubator jvm-dynamic-agent jvm-class-sharing
only

run env JAVA_TOOL_OPTIONS=-javaagent:absent.jar java Agent
shown "Error opening zip file"
