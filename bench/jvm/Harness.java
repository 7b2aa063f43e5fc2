import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Runs a job for each line "JOB SIZE" of standard input. The answer is a line "NANOSECONDS ROWS",
 * then that many lines "VALUE KEY" for the caller to check.
 *
 * <p>The clock runs from the first record, once every task is open, to the last task's result, so
 * the start of a job is left out.
 */
public final class Harness {
  /** How many tuples a source emits in one call, as tally.RunLength. */
  static final int RUN_LENGTH = 256;

  /** The input of the word count. */
  static String[] lines;

  private static final AtomicLong started = new AtomicLong(), stopped = new AtomicLong();
  private static final Map<String, Long> rows = new ConcurrentHashMap<>();

  interface Engine {
    /** Returns when the job has reported its result. */
    void run(String job, long size) throws Exception;
  }

  /** The first call in a job starts the clock. */
  static void start() { started.compareAndSet(0, System.nanoTime()); }

  /** The last call in a job stops it. */
  static void stop() { stopped.accumulateAndGet(System.nanoTime(), Math::max); }

  /** Adds a task's share to a row of the result. */
  static void add(String key, long value) { rows.merge(key, value, Long::sum); }

  /** Reports one task's word counts. A word that two tasks have counted shows a broken shuffle. */
  static void addCounts(Map<String, long[]> counts) {
    counts.forEach((word, n) -> rows.merge(word, n[0], (a, b) -> -1L));
  }

  /** Serves until standard input ends, and exits. The only argument, if any, is the word count's text. */
  static void serve(String[] args, Engine engine) {
    var answers = new PrintWriter(System.out, false, StandardCharsets.UTF_8);
    System.setOut(System.err); // keeps logs out of the answers
    try (var requests = new Scanner(System.in)) {
      if (args.length > 0) lines = Files.readAllLines(Path.of(args[0])).toArray(new String[0]);
      while (requests.hasNext()) {
        started.set(0);
        stopped.set(Long.MIN_VALUE);
        rows.clear();
        engine.run(requests.next(), Long.parseLong(requests.next()));
        System.gc(); // now, so that neither the next job nor another contender pays for it
        answers.println((stopped.get() - started.get()) + " " + rows.size());
        rows.forEach((key, value) -> answers.println(value + " " + key));
        answers.flush();
      }
    } catch (Throwable e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0); // the engines leave threads behind, and their shutdown hooks are slow
  }
}
