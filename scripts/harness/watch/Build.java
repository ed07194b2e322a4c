import java.io.*;
import java.net.*;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;

/**
 * A stand-in for a build tool.
 *
 * <pre>
 * Build run GATE COMMAND...   runs the command once the file GATE exists
 * Build serve PORT_FILE       is a daemon that does one job of Tool's for each client
 * Build ask PORT_FILE JOB     is its client
 * Build spin MILLIS           uses so much CPU time
 * </pre>
 */
public class Build {
  public static void main(String[] arguments) throws Exception {
    InetAddress here = InetAddress.getLoopbackAddress();
    switch (arguments[0]) {
      case "run":
        System.out.println("waiting");
        while (!new File(arguments[1]).exists()) Thread.sleep(20);
        String[] command = Arrays.copyOfRange(arguments, 2, arguments.length);
        System.exit(new ProcessBuilder(command).inheritIO().start().waitFor());
        break;
      case "serve":
        ServerSocket server = new ServerSocket(0, 1, here);
        Files.write(Paths.get(arguments[1]), Arrays.asList("" + server.getLocalPort()));
        System.out.println("waiting");
        while (true) {
          try (Socket client = server.accept()) {
            Tool.main(new String[] {new DataInputStream(client.getInputStream()).readUTF()});
          }
        }
      case "ask":
        try (Socket daemon = new Socket(here, Integer.parseInt(Files.readAllLines(Paths.get(arguments[1])).get(0)))) {
          new DataOutputStream(daemon.getOutputStream()).writeUTF(arguments[2]);
          daemon.getInputStream().read();
        }
        break;
      case "spin":
        long nanos = Long.parseLong(arguments[1]) * 1_000_000;
        while (java.lang.management.ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < nanos) continue;
        break;
      default:
        throw new Error("unknown command " + arguments[0]);
    }
  }
}
