import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Callable;
import wide.Wide;

/** Parses, copies, compares, hashes and writes messages of 500 fields, of which a given percentage is set. */
public final class Messages implements Callable<Long> {
  private final byte[][] encoded = new byte[200][];

  public Messages(String percent) {
    Random random = new Random(1);
    for (int i = 0; i < encoded.length; i++) {
      Wide.Builder builder = Wide.newBuilder();
      for (FieldDescriptor field : Wide.getDescriptor().getFields()) {
        if (random.nextInt(100) >= Integer.parseInt(percent)) continue;
        if (!field.isRepeated()) builder.setField(field, value(field, random));
        else for (int count = 0; count < 3; count++) builder.addRepeatedField(field, value(field, random));
      }
      encoded[i] = builder.build().toByteArray();
    }
  }

  private static Object value(FieldDescriptor field, Random random) {
    return switch (field.getJavaType()) {
      case INT -> random.nextInt(100_000);
      case LONG -> random.nextLong();
      case DOUBLE -> random.nextDouble();
      case BOOLEAN -> true;
      case STRING -> "text " + random.nextInt();
      default -> ByteString.copyFromUtf8("bytes " + random.nextInt());
    };
  }

  @Override
  public Long call() throws IOException {
    long checksum = 0;
    for (byte[] bytes : encoded) {
      Wide parsed = Wide.parseFrom(bytes), copy = parsed.toBuilder().build();
      if (!parsed.equals(copy) || parsed.hashCode() != copy.hashCode()) throw new AssertionError("the copy differs");
      checksum = 31 * checksum + Arrays.hashCode(copy.toByteArray());
    }
    return checksum;
  }
}
