package jvmframes.agent;

import java.util.Objects;

/** The method that ASM works on. A part is null if the run began before the agent came. */
final class MethodId {
  final String owner;
  final String name;
  final String descriptor;

  MethodId(String owner, String name, String descriptor) {
    this.owner = owner;
    this.name = name;
    this.descriptor = descriptor;
  }

  @Override
  public boolean equals(Object object) {
    if (!(object instanceof MethodId)) {
      return false;
    }
    MethodId other = (MethodId) object;
    return Objects.equals(name, other.name)
        && Objects.equals(owner, other.owner)
        && Objects.equals(descriptor, other.descriptor);
  }

  @Override
  public int hashCode() {
    return (Objects.hashCode(owner) * 31 + Objects.hashCode(name)) * 31 + Objects.hashCode(descriptor);
  }

  @Override
  public String toString() {
    return String.valueOf(owner).replace('/', '.') + "." + name;
  }
}
