import java.util.concurrent.locks.LockSupport;

/** Keeps the JVM's compilers and collector busy, beside as many parked threads as asked for. */
public class Busy {
  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
      new Thread(() -> { while (true) LockSupport.park(); }).start();
    }
    System.out.println("ready");
    var compiler = javax.tools.ToolProvider.getSystemJavaCompiler();
    while (true) compiler.run(null, null, null, "-d", ".", arguments[1]);
  }
}
