/** Sources whose cost grows with the cube of their length. */
object Shapes {

  /** Cheap from scalac 2.12.8, explosive from 2.12.9. `route` starts on line `cases + 6`. */
  def router(cases: Int): String = {
    def each(line: Int => String) = (0 until cases).map(line).mkString("\n")
    s"""package demo
       |
       |object Router {
       |  trait Command
       |  final case class Envelope(tenant: Option[String], command: Command)
       |${each(i => s"  final case class Op$i(key: Option[String], amount: Int) extends Command")}
       |  def route(message: Any): Int = message match {
       |${each(i => s"    case Envelope(Some(tenant), Op$i(Some(key), amount)) => tenant.length + key.length + amount")}
       |    case _ => -1
       |  }
       |}
       |""".stripMargin
  }

  /** JaCoCo's probes take `pick`, whose first statement is on line 5, past 65,535 bytes. */
  def covered: String = {
    val cases = (0 until 2200).map(i => s"      case $i: if (x % 3 == 0) return f(x + $i); return f($i);\n").mkString
    "package demo;\npublic class Covered {\n  static int f(int x) { return x % 7; }\n  static int pick(int x) {\n" +
      s"    switch (x) {\n$cases      default: return 0;\n    }\n  }\n}\n"
  }

  /** scalac refuses it as too large. */
  def huge: String = (0 until 6000).map(i => s"println($i)\n").mkString("object Huge { def run(): Unit = {\n", "", "} }\n")

  /** Java, which compiles faster. The first statement of `run` is on line 5. */
  def optionalSteps(name: String, steps: Int): String = {
    def step(i: Int) =
      s"    String text$i; if (input.length <= $i) sum--; else { text$i = String.valueOf(input[$i]); sum += text$i.length(); }"
    s"""package demo;
       |
       |public class $name {
       |  static int run(int[] input) {
       |    int sum = 0;
       |${(0 until steps).map(step).mkString("\n")}
       |    return sum;
       |  }
       |}
       |""".stripMargin
  }
}
