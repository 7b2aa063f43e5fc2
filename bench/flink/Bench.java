import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import org.apache.flink.api.common.functions.*;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * Runs a job for each line of standard input: "wordcount REPEATS", "pipe N" or "chain N". The
 * answer is a line "NANOSECONDS ROWS", then that many lines "VALUE KEY" for the caller to check.
 *
 * <p>The clock runs from the first record, once every operator is open, to the last task's close,
 * so start-up is left out. Streaming mode, no checkpoints, object reuse on.
 */
public class Bench {
  static String[] lines;
  static volatile long started, stopped;
  static volatile CountDownLatch opening;
  static final Queue<String> rows = new ConcurrentLinkedQueue<>();

  static void start() throws InterruptedException { opening.await(); started = System.nanoTime(); }
  static synchronized void stop() { stopped = System.nanoTime(); }

  public static class Line implements MapFunction<Long, String> {
    public String map(Long i) throws Exception { if (i == 0) start(); return lines[(int) (i % lines.length)]; }
  }
  public static class Split extends RichFlatMapFunction<String, String> {
    public void open(OpenContext c) { opening.countDown(); }
    public void flatMap(String l, Collector<String> out) {
      int p = 0;
      for (int q; (q = l.indexOf(' ', p)) >= 0; p = q + 1) out.collect(l.substring(p, q));
      out.collect(l.substring(p));
    }
  }
  public static class Key implements KeySelector<String, String> {
    public String getKey(String w) { return w; }
  }
  public static class Count extends RichFlatMapFunction<String, Long> {
    final HashMap<String, long[]> m = new HashMap<>();
    public void open(OpenContext c) { opening.countDown(); }
    public void flatMap(String w, Collector<Long> out) { m.computeIfAbsent(w, k -> new long[1])[0]++; }
    public void close() { stop(); m.forEach((k, v) -> rows.add(v[0] + " " + k)); }
  }
  public static class Pair implements MapFunction<Long, Tuple2<Long, Long>> {
    final Tuple2<Long, Long> t = Tuple2.of(0L, 1L);
    public Tuple2<Long, Long> map(Long i) throws Exception { if (i == 0) start(); t.f0 = i; return t; }
  }
  public static class Id extends RichMapFunction<Tuple2<Long, Long>, Tuple2<Long, Long>> {
    public void open(OpenContext c) { opening.countDown(); }
    public Tuple2<Long, Long> map(Tuple2<Long, Long> t) { return t; }
  }
  public static class Sum extends RichFlatMapFunction<Tuple2<Long, Long>, Long> {
    long numbers, weights;
    public void open(OpenContext c) { opening.countDown(); }
    public void flatMap(Tuple2<Long, Long> t, Collector<Long> out) { numbers += t.f0; weights += t.f1; }
    public void close() { stop(); rows.add(numbers + " numbers"); rows.add(weights + " weights"); }
  }

  static void run(String job, long n) throws Exception {
    Configuration c = new Configuration();
    for (String k : new String[] {"rest.bind-address", "rest.address", "jobmanager.bind-host",
        "jobmanager.rpc.address", "taskmanager.bind-host", "taskmanager.host"}) c.setString(k, "127.0.0.1");
    c.setString("rest.bind-port", "0");
    c.setString("pipeline.generic-types", "false"); // fail rather than fall back to Kryo
    StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(2, c);
    env.getConfig().enableObjectReuse();
    rows.clear();
    switch (job) {
      case "wordcount" -> {
        opening = new CountDownLatch(4);
        env.fromSequence(0, n * lines.length - 1).setParallelism(1).map(new Line()).setParallelism(1)
            .rebalance().flatMap(new Split()).keyBy(new Key()).flatMap(new Count()).sinkTo(new DiscardingSink<>());
      }
      case "pipe", "chain" -> {
        boolean chained = job.equals("chain");
        opening = new CountDownLatch(chained ? 2 : 3);
        var source = env.fromSequence(0, n - 1).setParallelism(1).map(new Pair()).setParallelism(1);
        var middle = chained ? source.map(new Id()).setParallelism(1) : source.rebalance().map(new Id()).rebalance();
        middle.flatMap(new Sum()).setParallelism(1).sinkTo(new DiscardingSink<>()).setParallelism(1);
      }
      default -> throw new IllegalArgumentException("unknown job " + job);
    }
    env.execute();
  }

  public static void main(String[] args) {
    var answers = new PrintWriter(System.out, false, StandardCharsets.UTF_8);
    System.setOut(System.err); // keeps logs out of the answers
    try (var requests = new Scanner(System.in)) {
      lines = Files.readAllLines(Path.of(args[0])).toArray(new String[0]);
      while (requests.hasNext()) {
        run(requests.next(), Long.parseLong(requests.next()));
        answers.println((stopped - started) + " " + rows.size());
        rows.forEach(answers::println);
        answers.flush();
      }
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0); // Flink leaves threads behind
  }
}
