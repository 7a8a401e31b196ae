// Records a simulation with logctl. docs/languages.md shows how, and include/logctl.h has the rules
// of each call, under the same name.
#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using static Logctl.Native;

namespace Logctl
{
    public sealed class LogctlException : Exception
    {
        public LogctlException(string? message, int status = LOGCTL_E_INVALID) : base(message) => Status = status;

        /// <summary>A negative logctl_status.</summary>
        public int Status { get; }
    }

    /// <summary>Something that one writer has declared. Any other writer refuses it.</summary>
    public abstract class Declared
    {
        internal Writer? Owner;
    }

    public sealed class Table : Declared
    {
        internal uint Number;
    }

    /// <summary>A key, or a vector's keys, with values of type T.</summary>
    public sealed class Key<T> : Declared where T : unmanaged
    {
        internal uint First;
        internal Member Shape = new();
    }

    /// <summary>A table whose rows are structs of type T.</summary>
    public sealed class Layout<T> : Declared where T : unmanaged
    {
        internal IntPtr Address;
    }

    public sealed class Writer : IDisposable
    {
        private const uint CrashTimeoutMs = 10000;
        private static readonly HashSet<Writer> Open = new();
        // Held while it closes, so that an exit on another thread waits.
        private readonly object closing = new();
        private IntPtr handle;

        static Writer()
        {
            static void StoreFinishedTicks(Writer writer) => _ = logctl_crash_flush(writer.handle, CrashTimeoutMs);
            AppDomain.CurrentDomain.UnhandledException += (_, _) => ForEachOpen(StoreFinishedTicks);
            AppDomain.CurrentDomain.ProcessExit += (_, _) => ForEachOpen(StoreFinishedTicks);
            // Unity's editor unloads scripts and lives on, so the logs' locks must be given up.
            AppDomain.CurrentDomain.DomainUnload += (_, _) => ForEachOpen(writer => writer.Dispose());
        }

        public Writer(string path, WriterOptions options = default)
        {
            options.Size = (ulong)Marshal.SizeOf<WriterOptions>();
            string compiler = string.Concat(RuntimeInformation.FrameworkDescription.Where(c => c is >= ' ' and <= '~' and not ';'));
            Check(logctl_writer_open_built($"compiler={compiler};", Text(path), options, out handle));
            lock (Open)
            {
                Open.Add(this);
            }
        }

        /// <summary>For the calls in Native.</summary>
        public IntPtr Handle => handle != IntPtr.Zero ? handle : throw new ObjectDisposedException(nameof(Writer));

        /// <summary>The rows of an event table last for one tick.</summary>
        public Table DeclareTable(string name, bool events = false)
        {
            Check(logctl_declare_table(Handle, Text(name), events ? LOGCTL_EVENTS : 0u, out uint number));
            return new Table { Owner = this, Number = number };
        }

        /// <summary>A table whose rids are row-major indexes.</summary>
        public Table DeclareGrid(string name, params ulong[] shape)
        {
            var table = DeclareTable(name);
            Check(logctl_declare_grid(Handle, table.Number, MemoryMarshal.GetReference(shape.AsSpan()), (uint)shape.Length));
            return table;
        }

        /// <summary>T is a number, a bool or an enum; or a vector, which is a struct of one of those.</summary>
        public Key<T> DeclareKey<T>(string name, bool cosmetic = false, double precision = 0) where T : unmanaged
        {
            var members = Members<T>.OfWhole();
            var shape = members.Count == 1 ? members[0] : throw Refuse($"{typeof(T)} is no vector; use DeclareStruct");
            Check(shape.IsVector
                ? logctl_declare_vector(Handle, Text(name), shape.Type, (ulong)shape.Count, 1, out uint first)
                : logctl_declare_key(Handle, Text(name), shape.Type, out first));
            for (uint key = first; key < first + shape.Count; key++)
            {
                Check(cosmetic ? logctl_declare_cosmetic(Handle, key) : LOGCTL_OK);
                Check(precision != 0 ? logctl_declare_precision(Handle, key, precision) : LOGCTL_OK);
            }
            return new Key<T> { Owner = this, First = first, Shape = shape };
        }

        /// <summary>Declares a key or vector for each field of T, but the one that is the rid.</summary>
        public Layout<T> DeclareStruct<T>(string table, string? rid = null, params string[] cosmetic) where T : unmanaged
        {
            var members = Members<T>.OfFields();
            if (cosmetic.Append(rid).FirstOrDefault(name => name != null && members.All(m => m.Name != name)) is string unknown)
            {
                throw Refuse($"{typeof(T)} has no field {unknown}");
            }
            IntPtr name = Marshal.StringToCoTaskMemUTF8(Text(table));
            var fields = members.Select(member => new Field
            {
                Column = Marshal.StringToCoTaskMemUTF8(member.Name),
                Offset = (ulong)member.Offset,
                Size = (ulong)(member.Width * member.Count),
                Type = member.Type,
                Flags = (member.IsVector ? LOGCTL_AS_VECTOR : 0u) | (member.Name == rid ? LOGCTL_AS_RID : 0u)
                    | (cosmetic.Contains(member.Name) ? LOGCTL_AS_COSMETIC : 0u),
            }).ToArray();
            var pinned = GCHandle.Alloc(fields, GCHandleType.Pinned);
            try
            {
                var description = new Struct
                {
                    Table = name,
                    StructSize = (ulong)Members<T>.Size,
                    Fields = pinned.AddrOfPinnedObject(),
                    FieldCount = (ulong)fields.Length,
                };
                Check(logctl_declare_struct(Handle, description, out IntPtr layout));
                return new Layout<T> { Owner = this, Address = layout };
            }
            finally
            {
                pinned.Free();
                Marshal.FreeCoTaskMem(name);
                Array.ForEach(fields, field => Marshal.FreeCoTaskMem(field.Column));
            }
        }

        public void SetMeta(string name, string value) => Check(logctl_set_meta(Handle, Text(name), Text(value)));

        /// <summary>Without rids, the rows are 0, 1 and so on, or the latest records emitted.</summary>
        public void Set<T>(Key<T> key, ReadOnlySpan<T> values, ReadOnlySpan<ulong> rids = default) where T : unmanaged
        {
            var shape = Owned(key).Shape;
            ref ulong rows = ref Rows(rids, values.Length);
            for (int i = 0; i < shape.Count && !values.IsEmpty; i++)
            {
                var component = MemoryMarshal.AsBytes(values.Slice(0, 1)).Slice(shape.Offset + i * shape.Width);
                Check(logctl_set_strided(Handle, key.First + (uint)i, rows, First(component), Members<T>.Size,
                    First<byte>(default), (ulong)values.Length));
            }
        }

        /// <summary>Removes all rows of a table, before those with these rids are set.</summary>
        public void ReplaceRows(Table table, ReadOnlySpan<ulong> rids) =>
            Check(logctl_replace_rows(Handle, Owned(table).Number, Rows(rids, rids.Length), (ulong)rids.Length));

        public void Emit(Table table, int count) => Check(logctl_emit(Handle, Owned(table).Number, checked((ulong)count), out _));

        public void SetStructs<T>(Layout<T> layout, ReadOnlySpan<T> rows, ReadOnlySpan<ulong> rids = default) where T : unmanaged =>
            Check(logctl_set_structs(Handle, Owned(layout).Address, Rows(rids, rows.Length), First(rows),
                (ulong)Members<T>.Size, (ulong)rows.Length));

        /// <summary>These become the table's only rows.</summary>
        public void ReplaceStructs<T>(Layout<T> layout, ReadOnlySpan<T> rows, ReadOnlySpan<ulong> rids = default) where T : unmanaged =>
            Check(logctl_replace_structs(Handle, Owned(layout).Address, Rows(rids, rows.Length), First(rows),
                (ulong)Members<T>.Size, (ulong)rows.Length));

        public void EndPhase(string system) => Check(logctl_end_phase(Handle, Text(system)));

        public void EndTick(ulong tick) => Check(logctl_end_tick(Handle, tick));

        public void Rewind(ulong tick) => Check(logctl_rewind(Handle, tick));

        /// <summary>Drops that tick too, which may be the first.</summary>
        public void RewindBefore(ulong tick) => Check(logctl_rewind_before(Handle, tick));

        public void Confirm(ulong tick) => Check(logctl_confirm(Handle, tick));

        /// <summary>Waits for the world hash of a recent confirmed tick.</summary>
        public ulong Hash(ulong tick)
        {
            Check(logctl_writer_hash(Handle, tick, true, out ulong hash));
            return hash;
        }

        /// <summary>The same, but gives false in place of waiting.</summary>
        public bool TryHash(ulong tick, out ulong hash) => Check(logctl_writer_hash(Handle, tick, false, out hash)) != LOGCTL_AGAIN;

        public void Flush() => Check(logctl_flush(Handle));

        /// <summary>Ends a run that has succeeded, as the option AllOrNothing needs.</summary>
        public void Close() => End(logctl_writer_close);

        /// <summary>Stores the finished ticks. A run that finished none leaves the path as it was.</summary>
        public void Dispose() => End(logctl_writer_close_or_remove);

        private void End(Func<IntPtr, int> close)
        {
            lock (closing)
            {
                IntPtr released = handle;
                handle = IntPtr.Zero;
                int status = close(released);
                lock (Open)
                {
                    Open.Remove(this);
                }
                Check(status);
            }
        }

        private static void ForEachOpen(Action<Writer> action)
        {
            Writer[] writers;
            lock (Open)
            {
                writers = Open.ToArray();
            }
            foreach (var writer in writers)
            {
                lock (writer.closing)
                {
                    action(writer);
                }
            }
        }

        private static int Check(int status) =>
            status >= 0 ? status : throw new LogctlException(Marshal.PtrToStringUTF8(logctl_error()), status);

        private static string Text(string text) =>
            text.Contains('\0') ? throw new LogctlException("a name or path cannot have a NUL character") : text;

        /// <summary>Null for an empty span.</summary>
        private static ref byte First<T>(ReadOnlySpan<T> values) where T : unmanaged =>
            ref MemoryMarshal.GetReference(MemoryMarshal.AsBytes(values.IsEmpty ? default : values.Slice(0, 1)));

        private LogctlException Refuse(string why)
        {
            logctl_refuse(Handle, why);
            return new LogctlException(why);
        }

        private T Owned<T>(T declared) where T : Declared =>
            declared.Owner == this ? declared : throw Refuse("this key, table or layout was declared on another writer");

        private ref ulong Rows(ReadOnlySpan<ulong> rids, int count)
        {
            if (rids != ReadOnlySpan<ulong>.Empty && rids.Length != count)
            {
                throw Refuse("there must be as many values as rids");
            }
            return ref MemoryMarshal.GetReference(rids.IsEmpty ? default : rids);
        }
    }
}
