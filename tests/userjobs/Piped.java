import java.io.File;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.TaskInputOutputContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueLineRecordReader;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.LineReader;

/**
 * Runs commands as the tasks of a real Hadoop job: INPUT OUTPUT REDUCERS MAPPER COMBINER REDUCER.
 *
 * <p>PySpark's jars lack hadoop-streaming, so the piping is written here. Reading lines, cutting
 * them at the tab, sorting, partitioning, counting and committing are Hadoop's own.
 */
public class Piped {
  static class Pipe {
    final File input = File.createTempFile("piped", null);
    final DataOutputStream lines = new DataOutputStream(new FileOutputStream(input));

    Pipe() throws IOException {}

    void add(Text text, char end) throws IOException {
      lines.write(text.copyBytes());
      lines.write(end);
    }

    void run(String role, TaskInputOutputContext<?, ?, Text, Text> context)
        throws IOException, InterruptedException {
      lines.close();
      String command = context.getConfiguration().getRaw(role);
      Process process = new ProcessBuilder("sh", "-c", command).redirectInput(input).start();
      LineReader output = new LineReader(process.getInputStream());
      Text line = new Text(), key = new Text(), value = new Text();
      while (output.readLine(line) > 0) {
        byte[] bytes = line.copyBytes();
        int tab = KeyValueLineRecordReader.findSeparator(bytes, 0, bytes.length, (byte) '\t');
        KeyValueLineRecordReader.setKeyValue(key, value, bytes, bytes.length, tab);
        context.write(key, value);
      }
      input.delete();
    }
  }

  public static class Map extends Mapper<Object, Text, Text, Text> {
    public void run(Context context) throws IOException, InterruptedException {
      Pipe pipe = new Pipe();
      while (context.nextKeyValue()) pipe.add(context.getCurrentValue(), '\n');
      pipe.run("mapper", context);
    }
  }

  public static class Reduce extends Reducer<Text, Text, Text, Text> {
    public void run(Context context) throws IOException, InterruptedException {
      Pipe pipe = new Pipe();
      while (context.nextKey()) {
        for (Text value : context.getValues()) {
          pipe.add(context.getCurrentKey(), '\t');
          pipe.add(value, '\n');
        }
      }
      pipe.run(this instanceof Combine ? "combiner" : "reducer", context);
    }
  }

  public static class Combine extends Reduce {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.setInt("mapreduce.client.completion.pollinterval", 50);
    conf.set("mapper", args[3]);
    conf.set("combiner", args[4]);
    conf.set("reducer", args[5]);
    Job job = Job.getInstance(conf);
    job.setMapperClass(Map.class);
    job.setCombinerClass(Combine.class);
    job.setReducerClass(Reduce.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(Text.class);
    job.setNumReduceTasks(Integer.parseInt(args[2]));
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }
}
