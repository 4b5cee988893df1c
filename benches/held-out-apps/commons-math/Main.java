// Solves a batch of numerical problems with Apache Commons Math, whose own FastMath gives the same bits on every VM.
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.math3.analysis.differentiation.DerivativeStructure;
import org.apache.commons.math3.analysis.solvers.LaguerreSolver;
import org.apache.commons.math3.complex.Complex;
import org.apache.commons.math3.dfp.Dfp;
import org.apache.commons.math3.dfp.DfpField;
import org.apache.commons.math3.dfp.DfpMath;
import org.apache.commons.math3.distribution.GammaDistribution;
import org.apache.commons.math3.fitting.GaussianCurveFitter;
import org.apache.commons.math3.fitting.WeightedObservedPoints;
import org.apache.commons.math3.linear.MatrixUtils;
import org.apache.commons.math3.linear.RealMatrix;
import org.apache.commons.math3.linear.SingularValueDecomposition;
import org.apache.commons.math3.ode.FirstOrderDifferentialEquations;
import org.apache.commons.math3.ode.nonstiff.DormandPrince853Integrator;
import org.apache.commons.math3.optim.MaxIter;
import org.apache.commons.math3.optim.linear.LinearConstraint;
import org.apache.commons.math3.optim.linear.LinearConstraintSet;
import org.apache.commons.math3.optim.linear.LinearObjectiveFunction;
import org.apache.commons.math3.optim.linear.NonNegativeConstraint;
import org.apache.commons.math3.optim.linear.Relationship;
import org.apache.commons.math3.optim.linear.SimplexSolver;
import org.apache.commons.math3.optim.nonlinear.scalar.GoalType;
import org.apache.commons.math3.random.RandomGenerator;
import org.apache.commons.math3.random.Well19937c;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;
import org.apache.commons.math3.util.FastMath;

public class Main {
    static final int ROUNDS = 3;
    static final RandomGenerator random = new Well19937c(5);

    public static void main(String[] args) {
        for (int round = 0; round < ROUNDS; round++) {
            report("orbit", orbit(0.3 + 0.2 * round));
            report("condition", condition(40));
            report("plan", plan(40, 30));
            report("peak", peak(400));
            report("percentile", percentile(4000));
            report("roots", roots(24));
            report("curvature", curvature(300));
            System.out.println("logarithm " + logarithm(round + 3));
        }
    }

    static void report(String name, double value) {
        System.out.println(name + " " + Double.toHexString(value));
    }

    static double orbit(double eccentricity) {
        FirstOrderDifferentialEquations gravity = new FirstOrderDifferentialEquations() {
            public int getDimension() {
                return 4;
            }

            public void computeDerivatives(double time, double[] state, double[] change) {
                double cube = FastMath.pow(FastMath.hypot(state[0], state[1]), 3);
                change[0] = state[2];
                change[1] = state[3];
                change[2] = -state[0] / cube;
                change[3] = -state[1] / cube;
            }
        };
        double[] state = {1 - eccentricity, 0, 0, FastMath.sqrt((1 + eccentricity) / (1 - eccentricity))};
        new DormandPrince853Integrator(1e-9, 1, 1e-11, 1e-11).integrate(gravity, 0, state, 150, state);
        return state[0];
    }

    static double condition(int size) {
        RealMatrix matrix = MatrixUtils.createRealMatrix(size, size);
        for (int row = 0; row < size; row++) matrix.setRow(row, vector(size));
        return new SingularValueDecomposition(matrix.multiply(matrix.transpose())).getConditionNumber();
    }

    static double plan(int products, int resources) {
        List<LinearConstraint> limits = new ArrayList<>();
        for (int i = 0; i < resources; i++) limits.add(new LinearConstraint(vector(products), Relationship.LEQ, 50 + i));
        for (int i = 0; i < resources / 3; i++) limits.add(new LinearConstraint(vector(products), Relationship.GEQ, 5));
        return new SimplexSolver().optimize(new MaxIter(1000), new LinearObjectiveFunction(vector(products), 0),
                new LinearConstraintSet(limits), GoalType.MAXIMIZE, new NonNegativeConstraint(true)).getValue();
    }

    static double peak(int samples) {
        WeightedObservedPoints points = new WeightedObservedPoints();
        for (int i = 0; i < samples; i++) {
            double x = 10.0 * i / samples;
            points.add(x, 3 * FastMath.exp(-(x - 4) * (x - 4)) + 0.05 * random.nextGaussian());
        }
        return GaussianCurveFitter.create().fit(points.toList())[1];
    }

    static double percentile(int samples) {
        GammaDistribution waits = new GammaDistribution(random, 2.5, 1.5);
        DescriptiveStatistics statistics = new DescriptiveStatistics(waits.sample(samples));
        return waits.cumulativeProbability(statistics.getPercentile(95)) + statistics.getKurtosis();
    }

    static double roots(int degree) {
        double sum = 0;
        for (Complex root : new LaguerreSolver().solveAllComplex(vector(degree + 1), 0)) sum += root.abs();
        return sum;
    }

    static double curvature(int points) {
        double sum = 0;
        for (int i = 1; i <= points; i++) {
            DerivativeStructure x = new DerivativeStructure(2, 3, 0, i / 100.0);
            DerivativeStructure y = new DerivativeStructure(2, 3, 1, random.nextDouble());
            sum += x.multiply(y).sin().add(x.divide(y.exp()).sqrt()).getPartialDerivative(1, 2);
        }
        return sum;
    }

    static Dfp logarithm(int number) {
        return DfpMath.log(new DfpField(60).newDfp(number));
    }

    static double[] vector(int size) {
        double[] values = new double[size];
        for (int i = 0; i < size; i++) values[i] = random.nextDouble();
        return values;
    }
}
