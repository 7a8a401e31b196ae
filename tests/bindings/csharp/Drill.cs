// What the example does not show. test_languages.py says what each mode must leave.
using System;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using Logctl;

string path = args[0], mode = args[1];
var options = new WriterOptions { FlushMs = 600000, RollbackTicks = 4, Overwrite = true };
// No `using`, so that only the binding's own handlers can store the ticks.
var log = new Writer(path, options);
switch (mode)
{
    case "early":
        throw new InvalidOperationException("planted");
    case "layouts":
        foreach (var type in typeof(Native).Assembly.GetExportedTypes().Where(type => type.IsValueType))
        {
            Console.WriteLine($"{type.Name} {Marshal.SizeOf(type)}");
            Array.ForEach(type.GetFields(), field => Console.WriteLine($"{type.Name}.{field.Name} {Marshal.OffsetOf(type, field.Name)}"));
        }
        break;
    case "types":
        var row = new Mixed { flag = true, small = Small.Less, medium = -300, large = -5000000000, glow = 0.5f };
        unsafe
        {
            (row.pos[0], row.pos[1], row.pos[2]) = (1, 2, 3);
        }
        log.ReplaceRows(log.DeclareTable("t"), Array.Empty<ulong>());
        log.SetStructs(log.DeclareStruct<Mixed>("t", null, "glow"), new[] { row }, new ulong[] { 7 });
        log.Set(log.DeclareKey<(double, double, double)>("t.pos"), new[] { (1.0, 2.0, 3.0) }, new ulong[] { 7 });
        log.Emit(log.DeclareTable("hit", events: true), 2);
        log.Set(log.DeclareKey<int>("hit.force"), stackalloc[] { 3, 4 });
        log.EndTick(0);
        break;
    case "inline":
        var bag = new Bag();
        for (int i = 0; i < 2; i++)
        {
            (bag.mixed[i], bag.padded[i].x, bag.packed[i]) = ((i + 1, i + 0.5f), i + 3, new Vector2(i + 5, i + 7));
        }
        log.SetStructs(log.DeclareStruct<Bag>("t"), new[] { bag });
        log.Set(log.DeclareKey<Two<Vector2>>("t.whole"), new[] { bag.packed });
        Refusal(() => log.DeclareKey<Two<Padded>>("t.gaps"));
        Refusal(() => log.DeclareKey<Vector<float>>("t.wide"));
        Refusal(() => log.DeclareStruct<(int?, int)>("u"));
        log.EndTick(0);
        break;
    case "misuse":
        var key = log.DeclareKey<int>("t.x");
        log.Set(key, Array.Empty<int>(), Array.Empty<ulong>());
        Console.WriteLine(Refusal(() => log.Set(key, stackalloc[] { 1, 2 }, Array.Empty<ulong>())));
        Console.WriteLine(Refusal(() => log.DeclareKey<float>("t.x")));
        Refusal(() => log.DeclareStruct<Mixed>("t", rid: "missing"));
        using (var other = new Writer(path + ".other", options))
        {
            Refusal(() => other.Set(key, stackalloc[] { 1 }));
        }
        break;
    default:
        var x = log.DeclareKey<int>("t.x");
        log.EndTick(0);
        log.RewindBefore(0);
        for (int tick = 0; tick < 10; tick++)
        {
            log.Set(x, new[] { tick });
            log.EndTick((ulong)tick);
        }
        log.Set(x, stackalloc[] { -1 });
        if (mode == "crash")
        {
            throw new InvalidOperationException("planted");
        }
        if (mode == "closing")
        {
            new Thread(log.Dispose).Start();
            Thread.Sleep(1);
        }
        if (mode is "exit" or "closing")
        {
            Environment.Exit(3);
        }
        log.Rewind(7);
        log.Set(x, stackalloc[] { 80 });
        log.EndTick(8);
        log.Confirm(8);
        Console.WriteLine($"{log.Hash(8):x16}");
        break;
}
log.Close();
log.Dispose();

static string Refusal(Action call)
{
    try
    {
        call();
    }
    catch (LogctlException refusal)
    {
        return refusal.Message;
    }
    throw new InvalidOperationException("it was not refused");
}

internal enum Small : sbyte { Less = -2 }

[InlineArray(2)]
internal struct Two<T> { private T first; }

[StructLayout(LayoutKind.Sequential, Size = 8)]
internal struct Padded { public int x; }

internal struct Bag
{
    public Two<(int, float)> mixed;
    public Two<Padded> padded;
    public Two<Vector2> packed;
}

internal unsafe struct Mixed
{
    public bool flag;
    public Small small;
    public short medium { get; set; }
    public long large;
    public float glow;
    public fixed double pos[3];
}
