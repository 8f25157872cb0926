# shellcheck shell=sh
# conda: ipopt
prefix=$(dirname "$(command -v ipopt)")/..
cc -x c -o solve - -I"$prefix/include/coin-or" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lipopt <<'END'
#include <IpStdCInterface.h>
#include <stdlib.h>
static bool value(int n, double *x, bool fresh, double *y, void *data) {
    *y = x[0] * x[0] * x[0] * x[0];
    return true;
}
static bool slope(int n, double *x, bool fresh, double *y, void *data) {
    *y = 4 * x[0] * x[0] * x[0];
    return true;
}
static bool nothing() { return true; }
int main(int count, char **arguments) {
    double x = 4, low = -10, high = 10;
    IpoptProblem problem = CreateIpoptProblem(1, &low, &high, 0, NULL, NULL, 0, 0, 0, value,
                                              (void *)nothing, slope, (void *)nothing, (void *)nothing);
    AddIpoptStrOption(problem, "hessian_approximation", "limited-memory");
    AddIpoptIntOption(problem, "max_iter", atoi(arguments[1]));
    return IpoptSolve(problem, &x, NULL, NULL, NULL, NULL, NULL, NULL) != Solve_Succeeded;
}
END

run ./solve 100
hidden ipopt-banner ipopt-version ipopt-problem-size ipopt-iterations ipopt-evaluations
shown "Objective..." "EXIT: Optimal Solution Found."

run ./solve 2
shown "EXIT: Maximum Number of Iterations Exceeded."
