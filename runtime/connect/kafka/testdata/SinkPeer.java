import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Prints the committed records of one topic, and sends each to another topic with the same key.
 * The arguments are the broker and the two topics.
 */
public class SinkPeer {
    public static void main(String[] args) {
        Map<String, Object> reading = Map.of("bootstrap.servers", args[0], "isolation.level", "read_committed");
        Map<String, Object> writing = Map.of("bootstrap.servers", args[0]);
        try (var consumer = new KafkaConsumer<>(reading, new ByteArrayDeserializer(), new ByteArrayDeserializer());
             var producer = new KafkaProducer<>(writing, new ByteArraySerializer(), new ByteArraySerializer())) {
            List<TopicPartition> partitions =
                consumer.partitionsFor(args[1]).stream().map(p -> new TopicPartition(p.topic(), p.partition())).toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
                for (ConsumerRecord<byte[], byte[]> r : consumer.poll(Duration.ofMillis(100))) {
                    StringBuilder line = new StringBuilder("record " + hex(r.key()) + " " + hex(r.value()) + " " + r.timestamp());
                    for (Header h : r.headers()) {
                        line.append(" ").append(h.key()).append("=").append(hex(h.value()));
                    }
                    System.out.println(line);
                    producer.send(new ProducerRecord<>(args[2], r.key(), r.value()));
                }
            }
        }
    }

    static String hex(byte[] bytes) {
        return bytes == null ? "null" : HexFormat.of().formatHex(bytes);
    }
}
