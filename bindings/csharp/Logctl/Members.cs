#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using static Logctl.Native;

namespace Logctl
{
    /// <summary>A number or a vector, and where it lies in a struct.</summary>
    internal sealed class Member
    {
        public string Name = "";
        public int Type, Width, Offset, Count = 1;
        public bool IsVector;

        public Member Moved(string name, int by) =>
            new() { Name = name, Type = Type, Width = Width, Offset = Offset + by, Count = Count, IsVector = IsVector };
    }

    /// <summary>Finds the members of a type as they lie in memory. Marshal.OffsetOf would give
    /// the places in a marshalled copy, where a bool has four bytes.</summary>
    internal static class Members<T> where T : unmanaged
    {
        public static readonly int Size = MemoryMarshal.AsBytes(new T[1].AsSpan()).Length;

        /// <summary>T as one number or vector, if it is one.</summary>
        public static List<Member> OfWhole() => Find(typeof(T), "", whole => whole);

        public static List<Member> OfFields() => Inside(typeof(T), "", whole => whole);

        private static List<Member> Inside(Type type, string prefix, Func<object, object?> read)
        {
            var fields = type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic);
            List<Member> Of(FieldInfo field, string name) => Find(field.FieldType, name, whole => field.GetValue(read(whole)));
            int length = ArrayLength(type, fields);
            if (length == 0)
            {
                // The field behind a property is "<Name>k__BackingField".
                return fields.OrderBy(field => field.MetadataToken)
                    .SelectMany(field => Of(field, prefix + field.Name.TrimStart('<').Split('>')[0])).ToList();
            }
            var (first, stride) = (Of(fields[0], ""), SizeOf(fields[0].FieldType));
            return Enumerable.Range(0, length).SelectMany(i => first.Select(part =>
                part.Moved($"{prefix.TrimEnd('.')}[{i}]{part.Name}", i * stride))).ToList();
        }

        private static List<Member> Find(Type type, string name, Func<object, object?> read)
        {
            // The fields of a Vector<T> are not all of it, since its size depends on the processor.
            if (type.IsPrimitive || type.IsEnum || type.IsPointer || Nullable.GetUnderlyingType(type) != null
                || (type.Namespace, type.Name) == ("System.Numerics", "Vector`1"))
            {
                var (code, width) = Describe(type, name);
                return new() { new() { Name = name, Type = code, Width = width, Offset = LastByte(read) + 1 - width } };
            }
            var parts = Inside(type, name + ".", read);
            int count = 0;
            foreach (var part in parts)
            {
                if (part.Type != parts[0].Type || part.Offset != parts[0].Offset + count * part.Width)
                {
                    return parts;
                }
                count += part.Count;
            }
            if (parts.Count == 0)
            {
                return parts;
            }
            var vector = parts[0];
            (vector.Name, vector.IsVector, vector.Count) = (name, true, count);
            return new() { vector };
        }

        /// <summary>A fixed buffer and an inline array declare only their first element. 0 for any other type.</summary>
        private static int ArrayLength(Type type, FieldInfo[] fields)
        {
            foreach (var attribute in type.GetCustomAttributesData())
            {
                switch (attribute.AttributeType.Name)
                {
                    case "UnsafeValueTypeAttribute":
                        return type.StructLayoutAttribute!.Size / SizeOf(fields[0].FieldType);
                    case "InlineArrayAttribute":
                        return (int)attribute.ConstructorArguments[0].Value!;
                }
            }
            return 0;
        }

        private static int SizeOf(Type type) => type.IsPrimitive || type.IsEnum
            ? Describe(type, "").Item2
            : (int)typeof(Members<>).MakeGenericType(type).GetField(nameof(Size))!.GetValue(null)!;

        /// <summary>The last byte of a T that changes what `read` gives.</summary>
        private static int LastByte(Func<object, object?> read)
        {
            for (int place = Size - 1; ; place--)
            {
                var probe = new T[1];
                MemoryMarshal.AsBytes(probe.AsSpan())[place] = 1;
                if (!Equals(read(probe[0]), read(default(T))))
                {
                    return place;
                }
            }
        }

        private static (int, int) Describe(Type type, string name) => Type.GetTypeCode(type) switch
        {
            TypeCode.Boolean => (LOGCTL_BOOL, 1),
            TypeCode.SByte => (LOGCTL_I8, 1),
            TypeCode.Int16 => (LOGCTL_I16, 2),
            TypeCode.Int32 => (LOGCTL_I32, 4),
            TypeCode.Int64 => (LOGCTL_I64, 8),
            TypeCode.Byte => (LOGCTL_U8, 1),
            TypeCode.UInt16 or TypeCode.Char => (LOGCTL_U16, 2),
            TypeCode.UInt32 => (LOGCTL_U32, 4),
            TypeCode.UInt64 => (LOGCTL_U64, 8),
            TypeCode.Single => (LOGCTL_F32, 4),
            TypeCode.Double => (LOGCTL_F64, 8),
            _ => throw new LogctlException($"{name} is a {type}, which cannot be recorded"),
        };
    }
}
